/** The copy of the evidence that an improver works on: what was asked and what was done, never how it was judged. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { trajectoryOf } from "../eval/trials/trajectory.ts";
import { diffVariants } from "../variants/index.ts";
import type { Evidence } from "./refine.ts";
import { type Done, filesOf, type Setting, type Version } from "./steps.ts";

export function writeEvidence(
  workspace: string,
  { experiment, terms, task }: Setting,
  evidence: Evidence,
  current: Version,
) {
  const { store, home } = experiment.services;
  const currentFiles = filesOf(home.dir, terms.scope, current);

  function write(path: string, text: string) {
    const file = join(workspace, "evidence", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${text}\n`);
  }

  function writeRun({ name, version, sessionId, terminalCode, text, changes }: Done, rationale?: string) {
    const folder = name.replace("run ", "").replace(" ", "-");
    const passages = trajectoryOf(store, sessionId).map(({ heading, text }) => `## ${heading}\n\n${text}`);
    const edit = diffVariants(currentFiles, filesOf(home.dir, terms.scope, version));
    write(`${folder}/trajectory.md`, [...passages, `## The run stopped as: ${terminalCode}`].join("\n\n"));
    write(`${folder}/answer.md`, text);
    write(`${folder}/changes.diff`, changes ?? "");
    if (edit.length > 0) write(`${folder}/variant.diff`, edit.map(({ path, patch }) => patch ?? `${path}\n`).join(""));
    if (rationale) write(`${folder}/rationale.md`, rationale);
    return folder;
  }

  // Without a .git of its own, the workspace would be any repository that the home lies in.
  mkdirSync(join(workspace, ".git"));
  write("request.md", task.prompt);
  const folders = [
    ...evidence.runs.map((run) => writeRun(run)),
    ...evidence.tried.map(({ proposal, execution }) => writeRun(execution, proposal.text)),
  ];
  return `The runs in evidence/: ${folders.join(", ")}.`;
}
