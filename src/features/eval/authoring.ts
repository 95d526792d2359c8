/** Help with writing a suite: turns a run into a task, and verifies each task's check without a model. */

import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type * as z from "zod";
import { readJsonFile, readTextFile } from "../../lib/json.ts";
import { isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { writeOutStart } from "../undo/index.ts";
import { RunBehaviour, runCheck, UNWRITTEN_CHECK } from "./evaluate.ts";
import type { AddParams, SuiteParams } from "./schemas.ts";
import { chooseTasks, openSuite, type SuiteTask, whyTaskCannotRun } from "./trials/suite.ts";
import { assertSandbox, runScript, setUpWorkspace, type TrialDir, WorkerPool, waitForAll } from "./trials/trial-dir.ts";

export async function addTask(services: Services, { suite, cwd, runId, name, check }: z.infer<typeof AddParams>) {
  const { goal, workspaceRoot } = services.store.runs.get(runId);
  const parent = realPath(suite, cwd);
  const folder = join(parent, name ?? nameFrom(goal) ?? runId);
  if (existsSync(folder)) throw invalidRequest(`${folder} exists. Choose another --name.`);

  const made = mkdirSync(parent, { recursive: true });
  const draft = mkdtempSync(join(parent, ".draft-"));
  try {
    const warnings = await writeTaskFromRun(services, runId, draft);
    // A suite that is kept in the project would hand the model every other check.
    const copy = join(draft, "files", relative(workspaceRoot, parent));
    if (isWithin(dirname(parent), workspaceRoot) && realPath(copy) === copy)
      rmSync(copy, { recursive: true, force: true });
    writeFileSync(join(draft, "check.sh"), check ? `${check}\n` : UNWRITTEN_CHECK);
    renameSync(draft, folder);
    return { folder, warnings };
  } catch (error) {
    rmSync(made ?? draft, { recursive: true, force: true });
    throw error;
  }
}

const nameFrom = (request: string) =>
  request
    .slice(0, 200)
    .toLowerCase()
    .match(/[\p{L}\p{N}]{1,12}/gu)
    ?.slice(0, 5)
    .join("-");

/** Fills an empty folder with all of a task but its check. Warns of what the run had and the task lacks. */
export async function writeTaskFromRun(services: Services, runId: string, folder: string) {
  const { store, home, redactor } = services;
  let run = store.runs.get(runId);
  if (run.parentRunId || run.kind !== "main")
    throw invalidRequest(`${runId} was started by xagent itself. Name a run that you asked for.`);
  while (run.resumedFromRunId) run = store.runs.get(run.resumedFromRunId);
  const { config, request } = store.runs.inputs(run.runId);
  const { plan, workspaceRoot, workingDirectory } = config;
  if (!request) throw invalidRequest(`${runId} asked the model nothing. Name a run that did.`);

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
  return warnings.filter((warning) => warning !== false);
}

export async function verifySuite(services: Services, params: z.infer<typeof SuiteParams>, signal: AbortSignal) {
  await assertSandbox(services);
  await using suite = await openSuite(params.suite, params.cwd, services.home);
  await using pool = new WorkerPool(services, signal, params.jobs);
  const tasks = await waitForAll(
    chooseTasks(suite, params.tasks, params.except).map(async (task) => {
      const skipped = whyTaskCannotRun(task, services.env.PATH) ?? null;
      const cases = (skipped ? [] : casesOf(task)).map((name) => pool.run((dir) => tryCase(dir, task, name)));
      return { task: task.name, skipped, cases: await waitForAll(cases) };
    }),
  );
  return { ok: tasks.every(({ cases }) => cases.every(({ ok }) => ok)), tasks };
}

function casesOf({ folder }: SuiteTask): string[] {
  const wrong = isFolder(join(folder, "wrong")) ? readdirSync(join(folder, "wrong")).sort() : [];
  const given = ["solution", ...wrong.map((name) => `wrong/${name}`)];
  return ["untouched", ...given.filter((name) => isFolder(join(folder, name)))];
}

const APPLY = `
set -e
if [ -d "$SOLUTION/files" ]; then cp -R "$SOLUTION/files/." .; fi
if [ -f "$SOLUTION/solve.sh" ]; then "$BASH" -e "$SOLUTION/solve.sh"; fi`;

async function tryCase(dir: TrialDir, task: SuiteTask, name: string) {
  const failure = await setUpWorkspace(dir, task);
  if (failure) return { name, ok: false, output: failure };

  const SOLUTION = join(task.folder, name);
  if (name !== "untouched") {
    const { network, setupSeconds: seconds } = task;
    const applied = await runScript(dir, { text: APPLY, variables: { SOLUTION }, network, seconds });
    if (!applied.succeeded) return { name, ok: false, output: `It could not be applied. ${applied.output}` };
  }
  const answer = readTextFile(join(SOLUTION, "answer.md"));
  const behaviour = {
    ...readJsonFile(join(SOLUTION, "run.json"), RunBehaviour),
    answer,
    plan: task.plan ? answer : "",
  };
  const { succeeded, output } = await runCheck(dir, task, behaviour);
  return { name, ok: succeeded === (name === "solution"), output };
}
