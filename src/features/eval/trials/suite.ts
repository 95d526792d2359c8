/**
 * Reads a suite, which is a folder of tasks. A task is a request, a starting workspace, and a check that the model
 * never sees.
 */

import { createReadStream, existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../../lib/errors.ts";
import type { Home } from "../../../lib/home.ts";
import { readJsonFile, readTextFile } from "../../../lib/json.ts";
import { isFolder, isWithin, realPath, sortedEntries } from "../../../lib/paths.ts";
import { invalidRequest } from "../../../protocol/errors.ts";
import { LimitOverrides, SubagentLimits } from "../../../protocol/run-config.ts";
import { makeTempFolder } from "../../../sandbox/platform/temp-folder.ts";
import { trialsFolder } from "./hidden.ts";

const MAX_TASKS = 5_000;
const MAX_FILES = 200_000;

const seconds = z.number().positive().max(86_400);

const ScriptedAnswer = z.strictObject({
  about: z.array(z.string().trim().min(1)).min(1),
  answer: z.string().trim().min(1).max(10_000),
});

const TaskSettings = z.strictObject({
  plan: z.boolean().default(false),
  cwd: z.string().min(1).default("."),
  hide: z.array(z.string().min(1)).default([]),
  limits: LimitOverrides.optional(),
  subagents: SubagentLimits.partial().strict().optional(),
  setup: z.string().optional(),
  until: z.string().trim().min(1).optional(),
  protect: z.array(z.string().min(1)).optional(),
  answers: z.array(ScriptedAnswer).default([]),
  network: z.boolean().default(true),
  requires: z.array(z.string().min(1)).default([]),
  setupSeconds: seconds.default(600),
  checkSeconds: seconds.default(120),
});

export interface Task extends z.infer<typeof TaskSettings> {
  name: string;
  folder: string;
  prompt: string;
  /** The starting workspace. Without one it is empty. */
  files: string | undefined;
  /** Optional only for a refinement, which never runs it. */
  check: string | undefined;
}

export type SuiteTask = Task & { check: string; hash: string };

export interface Suite extends AsyncDisposable {
  name: string;
  folder: string;
  /** Of its tasks and its shared folders. Loose files, such as a README or a report, do not count. */
  hash: string;
  tasks: SuiteTask[];
}

export const isTaskFolder = (folder: string) => existsSync(join(folder, "prompt.md"));

const foldersIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith(".") && isFolder(join(folder, name)))
    .sort();

/** `named` is a folder from `cwd`, or else a shipped suite. */
export async function openSuite(named: string, cwd: string, home: Home): Promise<Suite> {
  const folder = realPath(named, cwd);
  const local = async () => ({ ...(await readSuite(folder)), async [Symbol.asyncDispose]() {} });
  // A project may well have a folder named planning that is no suite.
  if (isFolder(folder) && foldersIn(folder).some((name) => isTaskFolder(join(folder, name)))) return local();

  await using held = new AsyncDisposableStack();
  const unpacked = held.use(makeTempFolder(trialsFolder(home))).path;
  const { default: archive } = await import("../../../../dist/suites.bin", { with: { type: "file" } });
  await new Bun.Archive(await Bun.file(archive).bytes()).extract(unpacked);
  const shipped = foldersIn(unpacked);
  if (!shipped.includes(named) && isFolder(folder)) return await local();
  if (!shipped.includes(named))
    throw invalidRequest(`There is no suite ${named}. Name a folder of tasks, or one of: ${shipped.join(", ")}.`);
  const suite = await readSuite(join(unpacked, named));
  // Their checks are published, so their runs are offline.
  const tasks = suite.tasks.map((task) => ({ ...task, network: false }));
  const owned = held.move();
  return { ...suite, tasks, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

async function readSuite(folder: string) {
  if (isTaskFolder(folder))
    throw invalidRequest(
      `${folder} is a task. Name its suite, ${dirname(folder)}, and add --task ${basename(folder)}.`,
    );
  const names = foldersIn(folder);
  if (names.length > MAX_TASKS) throw invalidRequest(`${folder} holds more than ${MAX_TASKS} tasks. Split it.`);

  const tasks: SuiteTask[] = [];
  const hashes: string[][] = [];
  const problems: string[] = [];
  for (const name of names) {
    const path = join(folder, name);
    try {
      if (realPath(path) !== path)
        throw invalidRequest(`${path} is a link. Copy the folder in, so that it can be hidden.`);
      const task = name.startsWith("_") ? undefined : readTask(path, folder);
      if (task && !task.check) throw invalidRequest(`${path} needs a check.sh.`);
      const hash = await hashTree(path);
      hashes.push([name, hash]);
      if (task?.check) tasks.push({ ...task, check: task.check, hash });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  if (problems.length > 0) {
    const list = problems.map((problem) => `\n- ${problem}`).join("");
    throw invalidRequest(
      `${folder} is not a valid suite. A folder that is not a task needs a name that starts with _.${list}`,
    );
  }
  if (tasks.length === 0)
    throw invalidRequest(`${folder} has no task. A task is a folder with prompt.md, files/ and check.sh.`);
  return { name: basename(folder), folder, hash: Bun.SHA256.hash(JSON.stringify(hashes), "hex"), tasks };
}

const PARTS = ["prompt.md", "files", "check.sh", "task.json"];

/** `suite` is the folder that a link among the task's parts must stay in. */
export function readTask(folder: string, suite: string): Task {
  const misspelt = readdirSync(folder).find((name) => !PARTS.includes(name) && PARTS.includes(name.toLowerCase()));
  if (misspelt) throw invalidRequest(`${join(folder, misspelt)} must be named ${misspelt.toLowerCase()}.`);
  const [promptFile, files, check, settings] = PARTS.map((name) => {
    const path = join(folder, name);
    if (!isWithin(realPath(path), suite))
      throw invalidRequest(`${path} leads out of the suite. Copy what it names in.`);
    return existsSync(path) ? path : undefined;
  });
  const prompt = promptFile && readTextFile(promptFile).replaceAll("\r\n", "\n").trim();
  if (!prompt) throw invalidRequest(`${folder} needs a prompt.md that holds the request.`);
  if (prompt.includes("\0")) throw invalidRequest(`${promptFile} is not UTF-8 text. Convert it.`);
  if (files && !isFolder(files)) throw invalidRequest(`${files} must be a folder.`);
  if (files && isWithin(folder, realPath(files)))
    throw invalidRequest(`${files} leads to a folder that holds the check.`);
  return {
    ...(settings ? readJsonFile(settings, TaskSettings) : TaskSettings.parse({})),
    name: basename(folder),
    folder,
    prompt,
    files: files && realPath(files),
    check,
  };
}

export function chooseTasks({ name, tasks }: Suite, only: string[] = [], except: string[] = []) {
  const names = tasks.map((task) => task.name);
  const unknown = [...only, ...except].find((given) => !names.includes(given));
  if (unknown !== undefined) throw invalidRequest(`${name} has no task ${unknown}. It has: ${names.join(", ")}.`);
  const chosen = tasks.filter((task) => (only.length === 0 || only.includes(task.name)) && !except.includes(task.name));
  if (chosen.length === 0) throw invalidRequest(`No task of ${name} is left to run. Leave out fewer, or add one.`);
  return chosen;
}

/** Why this machine cannot run the task, if it cannot. */
export function whyTaskCannotRun({ requires }: Task, PATH: string | undefined): string | undefined {
  const missing = requires.filter((program) => !Bun.which(program, { PATH: PATH ?? "" }));
  return missing.length > 0 ? `${missing.join(", ")} not on the PATH` : undefined;
}

/** A folder's content as one hash, the same on every machine. */
export async function hashTree(root: string): Promise<string> {
  const hash = new Bun.SHA256();
  let count = 0;
  for (const name of filesIn(root)) {
    const path = join(root, name);
    const stats = lstatSync(path);
    if (++count > MAX_FILES) throw invalidRequest(`${root} holds more than ${MAX_FILES} files.`);
    if (stats.isSymbolicLink()) {
      hash.update(JSON.stringify([name, readlinkSync(path)]));
    } else if (stats.isFile()) {
      hash.update(JSON.stringify([name, stats.size, (stats.mode & 0o100) !== 0]));
      for await (const chunk of createReadStream(path)) hash.update(chunk);
    } else {
      throw invalidRequest(`${path} is not a file, a folder or a link. Remove it.`);
    }
  }
  return hash.digest("hex");
}

function* filesIn(root: string, folder = ""): Generator<string> {
  const entries = sortedEntries(join(root, folder)).filter(({ name }) => !isExcludedFromTask(name));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesIn(root, path);
    else yield path;
  }
}

/** Never part of a task. A `.git` could also make the git that commits a fresh workspace run a program. */
export const isExcludedFromTask = (name: string) => [".git", ".ds_store"].includes(name.toLowerCase());
