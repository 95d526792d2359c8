/** What a command says: its result on stdout, and anything else on stderr. */
import { writeJson, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";

export const print = <Result>({ json }: { json?: boolean }, result: Result, inWords: (result: Result) => string) =>
  json ? writeJson(result) : writeOut(plain(inWords(result)));

export const tell = (text: string) => console.error("%s", plain(text));

/** Each on one line, however long it was. */
export function tellEach(problems: string[], columns = 600) {
  for (const problem of problems) console.error("%s", plainLine(problem, columns));
}
