/** A diff as one element for each line, with the code in the colours of its file's language. */
import { languageOf, tokenize } from "../../../ui/syntax.ts";
import { h } from "./dom.ts";

/** Colouring more would delay the card on a slow phone. */
const MAX_COLOURED_CHARS = 50_000;

const CLASSES: Record<string, string> = { "+": "added", "-": "removed", " ": "" };

export function diffLines(diff: string): HTMLElement[] {
  const lines = diff
    .replace(/\n$/, "")
    .split("\n")
    .filter((line) => !/^index \w+$/.test(line));
  // Inside a hunk, a line that starts with --- is a removed one. Each file of a diff of ours starts with all three.
  const startsFile = (at: number) =>
    /^--- .*\n\+\+\+ .*\n(@@|$)/.test(`${lines[at]}\n${lines[at + 1]}\n${lines[at + 2] ?? ""}`);
  let language = "";

  return lines.map((line, at) => {
    const namesFile = startsFile(at) || startsFile(at - 1);
    const path = line.slice("+++ ".length);
    if (namesFile && path !== "/dev/null" && diff.length <= MAX_COLOURED_CHARS) language = languageOf(path);
    if (namesFile || line.startsWith("@@")) return h("span", "meta", `${line}\n`);
    const sign = line.charAt(0);
    const className = CLASSES[sign];
    if (className === undefined) return h("span", {}, `${line}\n`);
    const code = tokenize(line.slice(1), language).map(({ text, token }) =>
      token ? h("span", `token-${token}`, text) : text,
    );
    return h("span", className, h("span", "sign", sign), ...code, "\n");
  });
}
