import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "../../lib/json.ts";
import type { Conduct } from "./conduct.ts";
import type { Bench } from "./trials/lab.ts";
import { runScript } from "./trials/script.ts";
import type { Suite } from "./trials/suite.ts";

export const UNWRITTEN_CHECK = `# Replace this with commands that exit 0 only if the task was done. They run in the workspace.
exit 1
`;

const lines = (items: string[]) => items.map((item) => `${item.replace(/[\r\n]+/g, " ")}\n`).join("");

/** Runs the task's check on the workspace as it now is. */
export function runCheck(bench: Bench, task: Suite["tasks"][number], conduct: Conduct) {
  const told = mkdtempSync(`${bench.folder}/`);
  const script = readTextFile(task.check).replaceAll("\r\n", "\n");
  const files = {
    "answer.md": conduct.answer,
    "plan.md": conduct.plan,
    "questions.txt": lines(conduct.questions.map(({ question, choices }) => [question, ...choices].join("\t"))),
    "children.txt": lines(conduct.children.map(({ profile, title }) => `${profile ?? "-"}\t${title}`)),
    "run.json": JSON.stringify(conduct),
    "check.sh": script,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(told, name), text);
  // bash cannot read a BOM or CRLF, so such a script runs from its clean copy, under its own name.
  const through = script === readFileSync(task.check, "utf8") ? "" : `-c '. "$XAGENT_RUN/check.sh"'`;
  return runScript(bench, {
    text: `exec "$BASH" ${through} "$XAGENT_TASK/check.sh"`,
    variables: { XAGENT_TASK: task.folder, XAGENT_RUN: told },
    network: task.network,
    seconds: task.checkSeconds,
  });
}
