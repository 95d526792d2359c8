/** A real run as a task: its request, and the workspace as it found it. */
import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { Services } from "../../../runtime/services.ts";
import { writeOutStart } from "../../undo/index.ts";

/** Fills an empty folder with all of a task but its check. Gives what the task lacks that the run had. */
export async function writeTaskFromRun(services: Services, runId: string, folder: string) {
  const { store, home, redactor } = services;
  let run = store.runs.get(runId);
  if (run.parentRunId || run.kind !== "main")
    throw new XagentError("invalid_request", `${runId} was started by xagent itself. Name a run that you asked for.`);
  while (run.resumedFromRunId) run = store.runs.get(run.resumedFromRunId);
  const { config, request } = store.runs.terms(run.runId);
  const { plan, workspaceRoot, workingDirectory } = config;
  if (!request) throw new XagentError("invalid_request", `${runId} asked the model nothing. Name a run that did.`);

  const { leftOut, guessed, standIn } = await writeOutStart(services, run.runId, join(folder, "files"));
  // The workspace has the finished work in it by now.
  const hide = isWithin(home.dir, workspaceRoot) ? undefined : [workspaceRoot];
  const settings = { plan: plan || undefined, cwd: relative(workspaceRoot, workingDirectory) || undefined, hide };
  writeFileSync(join(folder, "prompt.md"), `${redactor.redact(request)}\n`);
  writeFileSync(join(folder, "task.json"), `${JSON.stringify(settings, null, 2)}\n`);

  const missing = leftOut.map(({ subject }) => subject).filter((path) => path !== ".git");
  const isFirst = store.events.ofTypes(run.sessionId, ["run.started"])[0]?.runId === run.runId;
  const wasSteered = store.steering.delivered(run.runId).length > 0;
  const asked = [...store.entries.walkBack(run.sessionId)].findLast(
    ({ kind, runId }) => kind === "request" && runId === run.runId,
  );
  const warnings = [
    !!standIn && `The run changed nothing, so it has no record of its start. The task has the workspace ${standIn}.`,
    missing.length > 0 && `Ignored and very large files are not in the task: ${missing.slice(0, 10).join(", ")}.`,
    guessed.length > 0 &&
      `These have changed since, and not by a run, so check them. The task has the committed version where there was one: ${guessed.slice(0, 10).join(", ")}.`,
    !isFirst && "The request came after others in its session, and the task has only this one.",
    wasSteered && "What you said during the run is not in the task.",
    asked?.kind === "request" && asked.parts.length > 1 && "The request's attachments are not in the task.",
  ];
  return { warnings: warnings.filter((warning) => warning !== false) };
}
