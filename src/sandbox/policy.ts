/** What one command may touch, worked out from the run's boundary. Each platform then has its kernel hold this. */
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { coversAny, reachesInto } from "../lib/globs.ts";
import { isFolder, isWithin } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { entryAt, sharedWithGit, workspacesOf } from "./git-files.ts";
import type { GitLayout } from "./git-layout.ts";
import { type Access, GIT_CONFIG } from "./grants.ts";
import { isRestricted } from "./network/allowed.ts";
import { ANY_HOST } from "./network/rules.ts";
import type { Sandbox } from "./sandbox.ts";
import { hides } from "./workspace/hiding.ts";

export type Scope = "read" | "workspace" | "outside";

/** Nothing listens here. The supervisor sends a connection to it on to the agent's proxy. */
export const PROXY_ADDRESS = "127.0.0.1:61080";

/** Every path is real. `hide` and `protect` win over a `write` around them. */
export interface SandboxPolicy {
  scope: Scope;
  cwd: string;
  write: string[];
  /** Writable too, and these can themselves be made, replaced and removed. */
  names: string[];
  protect: string[];
  hide: string[];
  /** What `hide` matches here is hidden too, unless `reveal` matches it. */
  globs?: { hide: string[]; reveal: string[] } | undefined;
  /** Whether something is hidden that Landlock and mounts cannot hold. Each read then costs some microseconds more. */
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
  /** The folder that stands in for /tmp. */
  tmp?: string | undefined;
  /** What the supervisor reports. shim.h says what each is. */
  reports?: Partial<Record<"guard" | "repos" | "pass" | "watch" | "skip" | "program", string[]>>;
}

interface Request {
  scope: Scope;
  cwd: string;
  grants: Access[];
  /** The agent's own folders for this command: its temp folder and caches. */
  scratch: string[];
  layout?: GitLayout | undefined;
  /** Hidden files that it may read with no grant. */
  readable?: string[];
}

export const isWithinAny = (path: string, folders: string[]) => folders.some((folder) => isWithin(path, folder));

/** What stays hidden of `hidden` once the `opened` paths and globs are let through. */
export function stillHidden(hidden: string, opened: string[]): string[] {
  if (coversAny(opened, hidden)) return [];
  if (!opened.some((glob) => reachesInto(glob, hidden)) || !entryAt(hidden)?.isDirectory()) return [hidden];
  return readdirSync(hidden).flatMap((name) => stillHidden(join(hidden, name), opened));
}

export const hasGitConfig = ({ gitConfig }: Boundary, grants: Access[]) =>
  !!gitConfig || grants.some(({ name }) => name === GIT_CONFIG);

/** Where a command may change the person's own files. */
export const personsFolders = (boundary: Boundary, grants: Access[]) => [
  ...workspacesOf(boundary).map(({ root }) => root),
  ...boundary.writable,
  ...grants.flatMap(({ write }) => write),
];

/** A private /tmp would hide what the person has opened in the real one. */
export const opensSharedTmp = (writable: string[]) =>
  writable.some((path) => isWithin("/tmp", path) || (dirname(path) === "/tmp" && !isFolder(path)));

/** Where the sandbox cannot tell hosts apart, a command gets none of them. */
function networkOf(boundary: Boundary, grants: Access[], { holdsNetwork }: Sandbox): SandboxPolicy["network"] {
  if (!boundary.network) return "none";
  if (!isRestricted(boundary) || grants.some(({ hosts }) => hosts.includes(ANY_HOST))) return "all";
  return holdsNetwork ? "loopback" : "none";
}

export function planPolicy(boundary: Boundary, request: Request, sandbox: Sandbox): SandboxPolicy {
  const { scope, cwd, grants, scratch, layout, readable = [] } = request;
  const workspaces = workspacesOf(boundary);
  const roots = workspaces.map(({ root }) => root);
  const overridesModes = process.geteuid?.() === 0 && roots.some((root) => entryAt(root)?.uid);
  const closed = {
    scope,
    cwd,
    write: [],
    names: [],
    protect: [],
    sockets: [],
    network: "none" as const,
    anySocket: false,
  };
  const { enclosure } = boundary;
  const secrets = [...boundary.secrets, ...(enclosure ? stillHidden(enclosure.all, [enclosure.own]) : [])];
  if (scope === "outside") return { ...closed, hide: secrets, network: "all", anySocket: true };

  const named = grants.filter(({ uncovers }) => uncovers);
  const granted = (part: "read" | "write" | "sockets") => named.flatMap((grant) => grant[part]);
  const { hidden, hiddenGlobs = [], revealed = [] } = boundary;
  const opened = [...granted("read"), ...granted("write"), ...granted("sockets"), ...readable, ...revealed];
  const reveal = [...opened, ...scratch];
  const isOpened = (path: string) => opened.length > 0 || scratch.some((folder) => isWithin(folder, path));
  const hide = secrets.concat(
    hidden.some(isOpened) ? hidden.flatMap((path) => (isOpened(path) ? stillHidden(path, reveal) : path)) : hidden,
  );
  const globs = hiddenGlobs.length > 0 ? { hide: hiddenGlobs, reveal } : undefined;
  if (scope === "read") return { ...closed, hide, globs, supervisesReads: !!globs, write: scratch, overridesModes };

  const shared = workspaces.map((workspace) => sharedWithGit(workspace, hasGitConfig(boundary, grants)));
  const wanted = [...personsFolders(boundary, grants), ...shared.flatMap(({ folders }) => folders), ...scratch];
  const open = [...new Set(wanted)].filter((path) => !isWithinAny(path, hide));
  // The kernel opens only what is there, and a file only as long as nothing replaces it.
  const isName = (path: string) => entryAt(path)?.isFile() ?? true;
  const write = open.filter((path) => !isName(path));
  const names = [...open.filter(isName), ...shared.flatMap(({ names }) => names)]
    .filter((path) => !isWithinAny(path, write))
    .flatMap((path) => (path.endsWith(".lock") ? path : [path, `${path}.lock`]));
  // A grant to read uncovers a path. Inside something writable, that must not hand over writing too.
  const onlyRead = granted("read").filter((path) => hides(boundary, path) && !isWithinAny(path, granted("write")));
  const guarded = sandbox.supervises ? [] : (layout?.guarded.keys() ?? []);
  // Landlock cannot close what lies in an open folder. A mount can, but only until the file is made or replaced.
  const needsSupervisor = (path: string) =>
    isWithinAny(path, write) && (isWithinAny(path, roots) || (sandbox.level !== "full" && existsSync(path)));
  return {
    scope,
    cwd,
    write,
    names,
    protect: [boundary.home, ...onlyRead, ...guarded].filter((path) => isWithinAny(path, [...write, ...names])),
    hide,
    globs,
    supervisesReads: !!globs || hide.some(needsSupervisor),
    sockets: [...roots, ...scratch, ...granted("sockets")],
    network: networkOf(boundary, grants, sandbox),
    anySocket: boundary.unixSockets || (!sandbox.canNameSockets && granted("sockets").length > 0),
    overridesModes,
  };
}

/** The folders that lead to something hidden or protected. Were one renamed, the next command would find it bare. */
export function foldersToPin({ write, protect, hide }: SandboxPolicy): string[] {
  const pinned = new Set<string>();
  for (const path of protect.concat(hide).filter((closed) => isWithinAny(closed, write))) {
    for (let at = dirname(path); at !== "/" && isWithinAny(at, write); at = dirname(at)) pinned.add(at);
  }
  return [...pinned];
}
