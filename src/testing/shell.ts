/** For tests of commands: an app whose model makes the calls that it is handed, at a chosen level of the sandbox. */

import { existsSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { findSandbox } from "../sandbox/platform/find.ts";
import { type AppOptions, startApp } from "./app.ts";
import { call, say, type Turn } from "./model-server/script.ts";
import { lacks } from "./process.ts";

const best = await findSandbox({});
const isLinux = process.platform === "linux";
const isRoot = process.getuid?.() === 0;
export const machineAbi = Number(/ABI (\d+)/.exec(best.mechanism)?.[1] ?? 0);

export interface Setup {
  name: string;
  level: "full" | "reduced";
  abi: number;
  /** Where the tests run as root, as people do not. */
  dropsRoot?: boolean;
  supervisor?: "off";
  /** Docker's default seccomp profile denies pidfd_getfd. */
  isAsInDocker?: true;
}

const setup = (level: Setup["level"], abi?: number, dropsRoot = false): Setup => ({
  name: `${level}${abi ? `, Landlock ABI ${abi}` : ""}${dropsRoot ? ", as an ordinary user" : ""}`,
  level,
  abi: Math.min(abi ?? machineAbi, machineAbi),
  dropsRoot,
});
const canRun = ({ level, dropsRoot }: Setup) =>
  isLinux && !lacks(best.level === level || best.level === "full") && (isRoot || !dropsRoot);

export const LEVELS = [setup("full"), setup("reduced")].filter(canRun);
export const OLD_KERNELS = [setup("full", 4), setup("reduced", 4), setup("reduced", 2)].filter(canRun);
export const ORDINARY_USER = [setup("full", undefined, true), setup("reduced", undefined, true)].filter(canRun);
/** As under another sandbox's listener, and as in Docker on an older kernel. */
export const UNSUPERVISED = LEVELS.map((at): Setup => ({ ...at, name: `${at.name}, unsupervised`, supervisor: "off" }));
export const AS_IN_DOCKER = [setup("reduced", 4)]
  .filter(canRun)
  .map((at): Setup => ({ ...at, name: `${at.name}, as in Docker`, isAsInDocker: true }));

/** Not `nobody`, to whom every other user's files would seem to belong in a user namespace. */
const USER = 1;
const AS_USER = ["setpriv", `--reuid=${USER}`, `--regid=${USER}`, "--clear-groups"];

/** A command, `bash`'s whole input, or a turn made when it is due. */
export type Step = string | Record<string, unknown> | (() => Turn | Promise<Turn>);

export interface PlayOptions {
  flags?: string[];
  cwd?: string;
  env?: Record<string, string>;
  through?: string[];
}

export async function startShell(at: Partial<Setup> = {}, options: AppOptions = {}) {
  let steps: Step[] = [];
  const app = await startApp({
    ...options,
    env: {
      XAGENT_SANDBOX: at.level,
      XAGENT_LANDLOCK_ABI: at.abi?.toString(),
      XAGENT_SUPERVISOR: at.supervisor,
      ...options.env,
    },
    script() {
      const step = steps.shift() ?? (() => say("Done."));
      if (typeof step === "function") return step();
      return call("bash", typeof step === "string" ? { command: step } : step);
    },
  });
  const asUser = at.dropsRoot ? AS_USER : [];

  function begin(planned: Step[], { flags = ["--auto"], ...spawn }: PlayOptions = {}) {
    steps = [...planned];
    if (at.dropsRoot) app.sh(`chown -R ${USER}:${USER} ${app.scratch}`);
    return app.start([...flags, "Go."], {
      through: at.isAsInDocker ? [attemptProgram(), "without-getfd"] : asUser,
      ...spawn,
    });
  }

  /** One run that makes each call in turn. */
  async function play(planned: Step[], playOptions?: PlayOptions) {
    const run = await begin(planned, playOptions).finished();
    if (run.result?.status !== "completed") throw new Error(`${JSON.stringify(run.result)}\n${run.stderr}`);
    const results = run.outcomes.map((event) =>
      event?.type === "tool.completed"
        ? { text: event.text, ok: !event.isError, details: event.details }
        : { text: event?.reason ?? "", ok: false, refused: event?.code },
    );
    return { ...run, results };
  }

  return { ...app, asUser, begin, play, has: (name: string) => existsSync(join(app.repo, name)) };
}

/** The path of a C program beside this file, compiled. */
export function compiled(name: string): string {
  const [source, program] = [join(import.meta.dir, `${name}.c`), join(import.meta.dir, "../../dist", name)];
  if ((statSync(program, { throwIfNoEntry: false })?.mtimeMs ?? 0) > statSync(source).mtimeMs) return program;
  // Test files run side by side, and none may find half a program.
  const draft = `${program}-${process.pid}`;
  const { success, stderr } = Bun.spawnSync(["cc", "-o", draft, source]);
  if (!success) throw new Error(stderr.toString());
  renameSync(draft, program);
  return program;
}

export const attemptProgram = () => compiled("attempt");

/** A `sleep` that no other test has, and a count of how many of it are alive. */
export function markedSleep() {
  const seconds = `600.${crypto.getRandomValues(new Uint32Array(1))[0]}`;
  const isIt = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, alive: () => readdirSync("/proc").filter(isIt).length };
}
