/** Finds the task to refine on: a folder, a shipped task, or a run. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isFolder, realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { writeTaskFromRun } from "../eval/trials/from-run.ts";
import { trialsFolder } from "../eval/trials/lab.ts";
import { chooseTasks, openSuite } from "../eval/trials/suite.ts";
import { readTask, type Task } from "../eval/trials/task.ts";

interface Source {
  task: Task;
  suite: string | null;
  /** The folders that hold its check, or another task's. */
  checks: string[];
  warnings: string[];
}

const isTask = (folder: string) => existsSync(join(folder, "prompt.md"));

export async function openSource(services: Services, named: string, cwd: string, held: AsyncDisposableStack) {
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
  throw new XagentError("invalid_request", `There is no task ${named}. ${choices}`);
}

/** Its parent may be any folder, even the person's home, so only what looks like part of a suite is hidden there. */
function fromFolder(folder: string): Source {
  const parent = dirname(folder);
  const task = readTask(folder, parent);
  const beside = readdirSync(parent).map((name) => join(parent, name));
  const checks = beside.filter((path) => isTask(path) || (basename(path).startsWith("_") && isFolder(path)));
  return { task, suite: checks.filter(isTask).length > 1 ? parent : null, checks, warnings: [] };
}

async function fromRun(services: Services, runId: string, held: AsyncDisposableStack): Promise<Source> {
  const folder = held.use(makeTempFolder(trialsFolder(services.home))).path;
  const { warnings } = await writeTaskFromRun(services, runId, folder);
  return { task: { ...readTask(folder, folder), name: runId }, suite: null, checks: [], warnings };
}
