/** Decides what a refinement will do, and refuses before any run what would fail in every one. */

import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isFolder, realPath } from "../../lib/paths.ts";
import { version } from "../../lib/version.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { resolveModel } from "../../providers/model-names.ts";
import type { Services } from "../../runtime/services.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import {
  assertSandbox,
  chooseTasks,
  hashTree,
  isTaskFolder,
  openSuite,
  pathsToHide,
  readTask,
  resolveTrialModel,
  type Task,
  trialsFolder,
  whyTaskCannotRun,
  writeTaskFromRun,
} from "../eval/index.ts";
import { headOf, resolveVariant } from "../variants/index.ts";
import type { RefineParams, RefineSpec } from "./schemas.ts";

export async function prepareRefinement(services: Services, params: RefineParams, held: AsyncDisposableStack) {
  await assertSandbox(services);
  const { cwd, scope, k, mode, maxCostUsd } = params;
  const { task, suite, checks, warnings } = await openSource(services, params.task, cwd, held);
  const reason = whyTaskCannotRun(task, services.env.PATH);
  if (reason) throw invalidRequest(`${task.name} cannot run here: ${reason}.`);
  const hide = pathsToHide(services, checks, task);

  const executor = await resolveTrialModel(services, params, maxCostUsd);
  const { effort = params.effort } = params.improver;
  const model = await resolveModel(params.improver.model ?? executor.model, services.userConfig(), services);
  const account =
    params.improver.account ?? (providerOf(model) === providerOf(executor.model) ? params.account : undefined);
  const improver = await resolveTrialModel(services, { cwd, model, effort, account }, maxCostUsd);

  const spec: RefineSpec = {
    xagentVersion: version,
    task: { name: task.name, hash: await hashTree(task.folder), suite },
    scope,
    base: headOf(services, scope) && (resolveVariant(services, scope)?.version ?? null),
    k,
    mode,
    executor: { model: executor.model, effort: executor.effort },
    improver: { model: improver.model, effort: improver.effort },
  };
  const definition = { kind: "refine" as const, title: `${scope} on ${task.name}`, spec, total: 4 * k + 3 * k + 2 };
  // No step gets the check.
  return { definition, warnings, context: { spec, task: { ...task, check: undefined }, hide, executor, improver } };
}

const providerOf = (model: string) => model.split("/", 1)[0];

interface TaskSource {
  task: Task;
  suite: string | null;
  /** The folders that hold its check, or another task's. */
  checks: string[];
  warnings: string[];
}

/** Finds the task to refine on: a folder, a shipped task, or a run. */
async function openSource(services: Services, named: string, cwd: string, held: AsyncDisposableStack) {
  const folder = realPath(named, cwd);
  if (isFolder(folder)) return fromFolder(folder);
  if (/^run_\w+$/.test(named)) return fromRun(services, named, held);

  const [, suiteName, taskName] = /^([\w-]+)\/([^/]+)\/?$/.exec(named) ?? [];
  if (suiteName && taskName && !isFolder(join(cwd, suiteName))) {
    const suite = held.use(await openSuite(suiteName, cwd, services.home));
    const [task] = chooseTasks(suite, [taskName]);
    if (task) return { task, suite: suiteName, checks: [], warnings: [] };
  }
  const choices = "Name a folder with a prompt.md, a shipped task as coding/<name>, or a run's id.";
  throw invalidRequest(`There is no task ${named}. ${choices}`);
}

/** Its parent may be any folder, even the person's home, so only what looks like part of a suite is hidden there. */
function fromFolder(folder: string): TaskSource {
  const parent = dirname(folder);
  const task = readTask(folder, parent);
  const beside = readdirSync(parent).map((name) => join(parent, name));
  const checks = beside.filter((path) => isTaskFolder(path) || (basename(path).startsWith("_") && isFolder(path)));
  return { task, suite: checks.filter(isTaskFolder).length > 1 ? parent : null, checks, warnings: [] };
}

async function fromRun(services: Services, runId: string, held: AsyncDisposableStack): Promise<TaskSource> {
  const folder = held.use(makeTempFolder(trialsFolder(services.home))).path;
  const warnings = await writeTaskFromRun(services, runId, folder);
  return { task: { ...readTask(folder, folder), name: runId }, suite: null, checks: [], warnings };
}
