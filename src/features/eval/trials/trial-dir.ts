/**
 * Where trials run: a few at a time, each in its own folder that the others cannot see. Also sets up the workspace
 * in that folder, and runs a task's scripts there.
 */

import { addAbortListener } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../../../lib/home.ts";
import { isFolder, isWithin, realPath } from "../../../lib/paths.ts";
import { shellWords, tail } from "../../../lib/text.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { keyVariables } from "../../../providers/keys.ts";
import type { Services } from "../../../runtime/services.ts";
import { createBoundary } from "../../../sandbox/boundary/boundary.ts";
import { trustedPath, writableHere } from "../../../sandbox/boundary/trusted-path.ts";
import { type Command, startCommand } from "../../../sandbox/command.ts";
import { findWorkspace } from "../../../sandbox/git/workspace.ts";
import { findSandbox } from "../../../sandbox/platform/find.ts";
import { makeTempFolder, type TempFolder } from "../../../sandbox/platform/temp-folder.ts";
import { trialsFolder } from "./hidden.ts";
import { isExcludedFromTask, type Task } from "./suite.ts";

export interface TrialDir {
  services: Services;
  signal: AbortSignal;
  folder: string;
  workspace: string;
}

export class WorkerPool implements AsyncDisposable {
  readonly #folder: TempFolder;
  /** One folder for each worker. They are made first, because the sandbox hides only what exists when a command starts. */
  readonly #freeSlots: string[];
  readonly #waiting: ((slot: string) => void)[] = [];

  constructor(
    readonly services: Services,
    readonly signal: AbortSignal,
    jobs: number,
  ) {
    this.#folder = makeTempFolder(trialsFolder(services.home));
    this.#freeSlots = Array.from({ length: jobs }, (_, slot) => makePrivateFolder(join(this.#folder.path, `${slot}`)));
  }

  /** Waits for its turn, in the order asked; `beforeStart` may then cancel it by throwing. The folder is removed afterwards. */
  async run<T>(work: (dir: TrialDir) => Promise<T>, beforeStart = () => {}): Promise<T> {
    const { services, signal } = this;
    const slot = this.#freeSlots.pop() ?? (await new Promise<string>((resolve) => this.#waiting.push(resolve)));
    try {
      signal.throwIfAborted();
      beforeStart();
      await using folder = makeTempFolder(slot);
      const workspace = join(folder.path, "workspace");
      mkdirSync(workspace);
      return await work({ services, signal, folder: folder.path, workspace });
    } finally {
      const next = this.#waiting.shift();
      if (next) next(slot);
      else this.#freeSlots.push(slot);
    }
  }

  [Symbol.asyncDispose]() {
    return this.#folder[Symbol.asyncDispose]();
  }
}

/** As `Promise.all`, but it fails only once all have ended, so that nothing is left working in a pool that has closed. */
export async function waitForAll<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** With no configuration to read, nothing in the files can make git run a program. */
const COMMIT = `
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main --template= && git config user.name Developer && git config user.email developer@example.invalid &&
git add -A && git -c maintenance.auto=false commit -q --allow-empty -m Start`;

/** Makes the workspace a repository with the task's files as its one commit. Gives what went wrong, if anything. */
export async function setUpWorkspace(dir: TrialDir, task: Task): Promise<string | undefined> {
  const { workspace, services } = dir;
  const filter = (path: string) => !isExcludedFromTask(basename(path));
  if (task.files) await cp(task.files, workspace, { recursive: true, verbatimSymlinks: true, filter });

  // The sandbox lets no command write a repository's config.
  const env = { PATH: trustedPath(services, [workspace, ...writableHere(services)]) };
  const git = Bun.spawn(["/bin/sh", "-c", COMMIT], {
    cwd: workspace,
    env,
    detached: true,
    stdout: "ignore",
    stderr: "pipe",
  });
  const [exitCode, stderr] = await Promise.all([git.exited, git.stderr.text()]);
  if (exitCode !== 0)
    throw new XagentError(
      "invalid_config",
      `git could not commit the files of ${task.name} (it takes git 2.28 or later): ${stderr.trim()}`,
    );

  if (task.setup) {
    const { setup: text, network, setupSeconds: seconds, folder: XAGENT_TASK } = task;
    const { succeeded, output } = await runScript(dir, { text, variables: { XAGENT_TASK }, network, seconds });
    if (!succeeded) return `The set-up command failed. ${output}`.trim();
  }
  // A link among the files, or a removed .git, could otherwise hand the run a folder of the person's to write in.
  const cwd = realPath(task.cwd, workspace);
  const staysInside = isFolder(cwd) && isWithin(findWorkspace(cwd).root, workspace);
  return staysInside ? undefined : `The working folder, ${task.cwd}, is not a folder in the task's own repository.`;
}

interface Script {
  text: string;
  variables?: Record<string, string>;
  network: boolean;
  seconds: number;
  /** For a script whose output a model will read: what is hidden from a probe. */
  hide?: string[];
  /** How much of the end of the output to keep. */
  keepChars?: number;
}

/** Runs a task's own commands. A suite may come with a repository, so they are sandboxed like the model's. */
export async function runScript({ services, signal, folder, workspace }: TrialDir, script: Script) {
  const { variables = {}, keepChars = 2_000, hide } = script;
  const config = services.userConfig();
  const usual = createBoundary(workspace, services.home, config, keyVariables(config));
  const network = usual.network && script.network;
  // It writes only in its own folder, even if the .git there is gone, but may read the suite wherever that is.
  const own = { root: workspace, git: usual.root === workspace ? usual.git : null };
  const enclosure = { all: hide ? trialsFolder(services.home) : folder, own: folder };
  const boundary = { ...usual, ...own, secrets: [...usual.secrets, ...(hide ?? [])], writable: [], network, enclosure };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWords([value])}`);
  const text = [...exports, script.text].join("\n");
  const command: Command = { text, scope: "workspace", grants: [], cwd: workspace, boundary };

  let output = "";
  const { ended, stop } = await startCommand(command, services, {
    temp: mkdtempSync(`${folder}/`),
    onRepair() {},
    onOutput(more) {
      output = tail(output + more, keepChars);
    },
  });
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(script.seconds * 1000)]);
  using _stopping = addAbortListener(deadline, () => stop());
  const exitCode = await ended;
  signal.throwIfAborted();
  if (deadline.aborted) output += `\nStopped after ${script.seconds} s.`;
  return { succeeded: exitCode === 0 && !deadline.aborted, output: services.redactor.redact(output.trim()) };
}

/** Call it before any run is paid for. */
export async function assertSandbox({ env }: Services) {
  const { level, reason } = await findSandbox(env);
  if (level !== "none") return;
  throw new XagentError("invalid_config", `Trials run only in the sandbox, and there is none: ${reason}.`);
}
