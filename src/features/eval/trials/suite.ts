import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../../lib/errors.ts";
import type { Home } from "../../../lib/home.ts";
import { isFolder, realPath } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { makeTempFolder } from "../../../sandbox/platform/temp-folder.ts";
import { trialsFolder } from "./lab.ts";
import { readTask, type Task } from "./task.ts";
import { hashTree } from "./tree.ts";

export interface Suite extends AsyncDisposable {
  name: string;
  folder: string;
  /** Of its tasks and its shared folders. Loose files, such as a README or a report, do not count. */
  hash: string;
  tasks: (Task & { check: string; hash: string })[];
}

const MAX_TASKS = 5_000;

const wrong = (problem: string) => new XagentError("invalid_request", problem);

const foldersIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith(".") && isFolder(join(folder, name)))
    .sort();

/** `named` is a folder from `cwd`, or else a shipped suite. */
export async function openSuite(named: string, cwd: string, home: Home): Promise<Suite> {
  const folder = realPath(named, cwd);
  const local = async () => ({ ...(await readSuite(folder)), async [Symbol.asyncDispose]() {} });
  // A project may well have a folder named planning that is no suite.
  if (isFolder(folder) && foldersIn(folder).some((name) => existsSync(join(folder, name, "prompt.md")))) return local();

  await using held = new AsyncDisposableStack();
  const unpacked = held.use(makeTempFolder(trialsFolder(home))).path;
  const { default: archive } = await import("../../../../dist/suites.bin", { with: { type: "file" } });
  await new Bun.Archive(await Bun.file(archive).bytes()).extract(unpacked);
  const shipped = foldersIn(unpacked);
  if (!shipped.includes(named) && isFolder(folder)) return await local();
  if (!shipped.includes(named))
    throw wrong(`There is no suite ${named}. Name a folder of tasks, or one of: ${shipped.join(", ")}.`);
  const suite = await readSuite(join(unpacked, named));
  // Their checks are published, so their runs are offline.
  const tasks = suite.tasks.map((task) => ({ ...task, network: false }));
  const owned = held.move();
  return { ...suite, tasks, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

async function readSuite(folder: string) {
  if (existsSync(join(folder, "prompt.md")))
    throw wrong(`${folder} is a task. Name its suite, ${dirname(folder)}, and add --task ${basename(folder)}.`);
  const names = foldersIn(folder);
  if (names.length > MAX_TASKS) throw wrong(`${folder} holds more than ${MAX_TASKS} tasks. Split it.`);

  const tasks: Suite["tasks"] = [];
  const hashes: string[][] = [];
  const problems: string[] = [];
  for (const name of names) {
    const path = join(folder, name);
    try {
      if (realPath(path) !== path) throw wrong(`${path} is a link. Copy the folder in, so that it can be hidden.`);
      const task = name.startsWith("_") ? undefined : readTask(path, folder);
      if (task && !task.check) throw wrong(`${path} needs a check.sh.`);
      const hash = await hashTree(path);
      hashes.push([name, hash]);
      if (task?.check) tasks.push({ ...task, check: task.check, hash });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  if (problems.length > 0) {
    const list = problems.map((problem) => `\n- ${problem}`).join("");
    throw wrong(`${folder} is not a valid suite. A folder that is not a task needs a name that starts with _.${list}`);
  }
  if (tasks.length === 0) throw wrong(`${folder} has no task. A task is a folder with prompt.md, files/ and check.sh.`);
  return { name: basename(folder), folder, hash: Bun.SHA256.hash(JSON.stringify(hashes), "hex"), tasks };
}

export function chooseTasks({ name, tasks }: Suite, only: string[] = [], except: string[] = []) {
  const names = tasks.map((task) => task.name);
  const unknown = [...only, ...except].find((given) => !names.includes(given));
  if (unknown !== undefined) throw wrong(`${name} has no task ${unknown}. It has: ${names.join(", ")}.`);
  const chosen = tasks.filter((task) => (only.length === 0 || only.includes(task.name)) && !except.includes(task.name));
  if (chosen.length === 0) throw wrong(`No task of ${name} is left to run. Leave out fewer, or add one.`);
  return chosen;
}
