/** What a platform's sandbox offers, and the policy that it enforces. `find.ts` picks one for this machine. */

import { dirname } from "node:path";
import { isWithinAny } from "../../lib/paths.ts";

export type CommandScope = "read" | "workspace" | "outside";

/** Nothing listens here. The supervisor sends a connection to it on to the agent's proxy. */
export const PROXY_ADDRESS = "127.0.0.1:61080";

/** Every path is real. `hide` and `protect` win over a `write` around them. */
export interface SandboxPolicy {
  scope: CommandScope;
  cwd: string;
  write: string[];
  /** Writable too, and these can themselves be made, replaced and removed. */
  names: string[];
  protect: string[];
  /** Globs. What they match cannot be made, changed, moved or removed. */
  readOnly?: string[];
  hide: string[];
  /** What `hide` matches here is hidden too, unless `reveal` matches it. */
  globs?: { hide: string[]; reveal: string[] } | undefined;
  /** Whether something is hidden that Landlock and mounts cannot hide. Each read then costs some microseconds more. */
  supervisesReads?: boolean;
  /** Unix sockets at or under these can be reached. */
  sockets: string[];
  network: "none" | "loopback" | "all";
  /** What `loopback` leaves out: "127.0.0.53", "[::1]:3128", or ":3128" for that port of every address. */
  closedAddresses?: string[];
  anySocket: boolean;
  /** Root keeps its right to pass over file modes, for a workspace that another user owns. */
  overridesModes?: boolean;
  /** Whether descriptors 4 and 5 are handed on to it. */
  streams?: boolean;
  /** Whether it gets a terminal, into which descriptor 4 types. */
  tty?: boolean;
  /** The folder that replaces /tmp. */
  tmp?: string | undefined;
  /** What the supervisor reports. shim.h says what each is. */
  reports?: Partial<Record<"guard" | "repos" | "pass" | "watch" | "skip" | "program", string[]>>;
}

type Level = "full" | "reduced" | "none";

export interface Sandbox {
  level: Level;
  mechanism: string;
  /** Why the level is not `full`. */
  reason?: string | undefined;
  /** What a command can still do here, beyond what it can everywhere. */
  open: string[];
  /** Whether one unix socket can be opened to a command without opening all. */
  canNameSockets: boolean;
  /** Whether a command that may write is kept from signalling other processes. */
  blocksSignals: boolean;
  /** Whether the shim's supervisor makes the writes of a sandboxed command, and reports on them. */
  supervises: boolean;
  /** Whether it can limit a command to loopback. */
  holdsNetwork: boolean;
  /** The command line that runs `command` under `policy`, with a supervisor as `startProcess` expects. */
  wrap(policy: SandboxPolicy, command: string[]): string[];
}

/** The most that the environment lets the sandbox use. */
export interface SandboxLimits {
  level: Level;
  abi: number;
  supervisor: "on" | "off";
}

export const UNSUPERVISED =
  "Commands are not supervised: a result cannot name what was refused, /tmp is closed, any change to git's config needs the grant git-config, and a hard link in the workspace lets a command change its file outside.";

export const NOTHING_ALLOWED: SandboxPolicy = {
  scope: "workspace",
  cwd: "/",
  write: [],
  names: [],
  protect: [],
  hide: [],
  sockets: [],
  network: "none",
  anySocket: false,
};

/** Job control gives the command a process group, which is ended when the shell exits or the lifeline closes. */
const SUPERVISOR = `
cd "$1" || exit; shift
exec 3>&2 2>/dev/null; set -m
"$@" </dev/null 2>&1 3>&- & shell=$!
{ read -r _; kill -TERM -- -$shell; /bin/sleep 1.2; kill -KILL -- -$shell; } <&0 >/dev/null 3>&- & lifeline=$!
set +m; wait $shell; code=$?
kill -KILL -- -$shell -$lifeline
echo "exit $code" >&3`;

/** Replaces the shim where there is none. It is unconfined, so its flags keep it from running any start-up file. */
export function supervised(cwd: string, command: string[], definitions = "") {
  return [findBash(), "--norc", "-pc", definitions + SUPERVISOR, "-", cwd, ...command];
}

/** Where there is no shim to make one. BSD's script takes its input from a pipe, but not from a socket. */
export const withTerminal = ({ tty }: SandboxPolicy, command: string[]) =>
  tty ? [findBash(), "--norc", "-c", 'exec /usr/bin/script -q /dev/null "$@" < <(cat <&4)', "-", ...command] : command;

/** Good only for an allowed outside command. */
export const unconfined = (reason: string): Sandbox => ({
  level: "none",
  mechanism: "none",
  reason,
  open: ["Only an allowed outside command runs, and it can read the agent's own secrets."],
  canNameSockets: true,
  blocksSignals: false,
  supervises: false,
  holdsNetwork: false,
  wrap: (policy, command) => supervised(policy.cwd, withTerminal(policy, command)),
});

/**
 * The folders that lead to something hidden or protected. If one were renamed, the next command would find its content
 * unprotected.
 */
export function foldersToPin({ write, protect, hide }: SandboxPolicy): string[] {
  const pinned = new Set<string>();
  for (const path of protect.concat(hide).filter((closed) => isWithinAny(closed, write))) {
    for (let at = dirname(path); at !== "/" && isWithinAny(at, write); at = dirname(at)) pinned.add(at);
  }
  return [...pinned];
}

export const MINIMAL_PATH = "/bin:/usr/bin:/run/current-system/sw/bin";

let bash: string | null | undefined;

export function findBash(): string {
  bash ??= Bun.which("bash", { PATH: MINIMAL_PATH });
  if (!bash) throw new Error(`bash is not installed in ${MINIMAL_PATH}, so no command can run.`);
  return bash;
}
