/** The instruction files that a run would start with, for the welcome and `doctor`. */

import { join } from "node:path";
import { entriesIn } from "../../lib/paths.ts";
import type { FoundFile } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { InstructionFiles } from "./files.ts";

const NAMES = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md"];

export function foundInstructions(project: ProjectContext): FoundFile[] {
  const { root } = project.boundary;
  const files = new InstructionFiles(project);
  const read = files.atStart(project.workingDirectory ?? root).flat();
  for (const [first, ...same] of Map.groupBy(read, ({ text }) => text).values()) {
    for (const { path } of same.filter(({ path }) => path !== first?.path && !first?.rule))
      Object.assign(files.found.get(path) ?? {}, { loaded: 0, note: `the same text as ${first?.path}` });
  }
  // No agent reads claude.md where letter case counts. Such a file may also be a page about agents, so it is not sent.
  const misspelt = entriesIn(root).flatMap(({ name }) => {
    const meant = NAMES.find((known) => known !== name && known.toLowerCase() === name.toLowerCase());
    if (!meant || files.found.has(join(root, meant))) return [];
    const problems = [`It is not read. If it holds instructions, rename it to ${meant}.`];
    return { path: join(root, name), kind: "instruction file", loaded: 0, problems };
  });
  return [...files.found.values(), ...misspelt];
}
