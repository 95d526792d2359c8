/** What one command may touch, worked out from the run's boundary. Each platform then has its kernel enforce it. */

import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { coversAny, hasWildcard, reachesInto } from "../../lib/globs.ts";
import { entriesIn, entryAt, isFolder, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { type GitLayout, sharedWithGit } from "../git/guarded-paths.ts";
import { workspacesOf } from "../git/workspace.ts";
import { ANY_HOST, isRestricted } from "../network/rules.ts";
import { type CommandScope, NOTHING_ALLOWED, type Sandbox, type SandboxPolicy } from "../platform/sandbox.ts";
import { GIT_CONFIG, type ResolvedGrant } from "./grants.ts";
import { hides } from "./hidden.ts";
import { pathsOfGlob, readOnlyGlobs } from "./read-only.ts";

interface PolicyRequest {
  scope: CommandScope;
  cwd: string;
  grants: ResolvedGrant[];
  /** The agent's own folders for this command: its temp folder and caches. */
  scratch: string[];
  layout?: GitLayout | undefined;
  /** Hidden files that it may read with no grant. */
  readable?: string[];
}

export function planPolicy(boundary: Boundary, request: PolicyRequest, sandbox: Sandbox): SandboxPolicy {
  const { scope, cwd, grants, scratch, layout, readable = [] } = request;
  const workspaces = workspacesOf(boundary);
  const roots = workspaces.map(({ root }) => root);
  const overridesModes = process.geteuid?.() === 0 && roots.some((root) => entryAt(root)?.uid);
  const closed = { ...NOTHING_ALLOWED, scope, cwd };
  const { enclosure, unreadable = [], askToWrite = [] } = boundary;
  const secrets = [
    ...boundary.secrets,
    ...unreadable.filter((path) => !hasWildcard(path)),
    ...(enclosure ? stillHidden(enclosure.all, [enclosure.own]) : []),
  ];
  // The person has approved an outside command, which is all that an ask rule wants.
  const readOnly = [...readOnlyGlobs(boundary), ...(scope === "outside" ? [] : askToWrite)];
  // Only the supervisor can follow a glob. Without it, the paths that match now are protected.
  const matched = sandbox.supervises && scope !== "outside" ? [] : readOnly.flatMap(pathsOfGlob);
  if (scope === "outside") return { ...closed, protect: matched, hide: secrets, network: "all", anySocket: true };

  const named = grants.filter(({ uncovers }) => uncovers);
  const granted = (part: "read" | "write" | "sockets") => named.flatMap((grant) => grant[part]);
  const { hidden, hiddenGlobs = [], revealed = [] } = boundary;
  const opened = [...granted("read"), ...granted("write"), ...granted("sockets"), ...readable, ...revealed];
  const reveal = [...opened, ...scratch];
  const isOpened = (path: string) => opened.length > 0 || scratch.some((folder) => isWithin(folder, path));
  const hide = secrets.concat(
    hidden.some(isOpened) ? hidden.flatMap((path) => (isOpened(path) ? stillHidden(path, reveal) : path)) : hidden,
  );
  const globs =
    hiddenGlobs.length > 0
      ? { hide: hiddenGlobs, reveal: [...openedInGlobs(boundary, opened), ...scratch] }
      : undefined;
  if (scope === "read") return { ...closed, hide, globs, supervisesReads: !!globs, write: scratch, overridesModes };

  const shared = workspaces.map((workspace) => sharedWithGit(workspace, hasGitConfig(boundary, grants)));
  const wanted = [...userFolders(boundary, grants), ...shared.flatMap(({ folders }) => folders), ...scratch];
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
    protect: [boundary.home, ...onlyRead, ...guarded, ...matched].filter((path) =>
      isWithinAny(path, [...write, ...names]),
    ),
    readOnly,
    hide,
    globs,
    supervisesReads: !!globs || hide.some(needsSupervisor),
    sockets: [...roots, ...scratch, ...granted("sockets")],
    network: networkOf(boundary, grants, sandbox),
    anySocket: boundary.unixSockets || (!sandbox.canNameSockets && granted("sockets").length > 0),
    overridesModes,
  };
}

/** No grant or setting opens what a deny rule covers. */
function openedInGlobs({ unreadable = [], excepted = [] }: Boundary, opened: string[]): string[] {
  const isDenied = (path: string) => coversAny(unreadable, path) || unreadable.some((glob) => reachesInto(glob, path));
  return [...opened.filter((path) => !isDenied(path)), ...excepted];
}

/** What stays hidden of `hidden` once the `opened` paths and globs are let through. */
export function stillHidden(hidden: string, opened: string[]): string[] {
  if (coversAny(opened, hidden)) return [];
  if (!opened.some((glob) => reachesInto(glob, hidden)) || !entryAt(hidden)?.isDirectory()) return [hidden];
  return readdirSync(hidden).flatMap((name) => stillHidden(join(hidden, name), opened));
}

export const hasGitConfig = ({ gitConfig }: Boundary, grants: ResolvedGrant[]) =>
  !!gitConfig || grants.some(({ name }) => name === GIT_CONFIG);

/** Where a command may change the person's own files. */
export const userFolders = (boundary: Boundary, grants: ResolvedGrant[]) => [
  ...workspacesOf(boundary).map(({ root }) => root),
  ...boundary.writable,
  ...grants.flatMap(({ write }) => write),
];

/** A private /tmp would hide what the person has opened in the real one. */
export const opensSharedTmp = (writable: string[]) =>
  writable.some((path) => isWithin("/tmp", path) || (dirname(path) === "/tmp" && !isFolder(path)));

/** Where the sandbox cannot tell hosts apart, a command gets none of them. */
function networkOf(boundary: Boundary, grants: ResolvedGrant[], { holdsNetwork }: Sandbox): SandboxPolicy["network"] {
  if (!boundary.network) return "none";
  if (!isRestricted(boundary) || grants.some(({ hosts }) => hosts.includes(ANY_HOST))) return "all";
  return holdsNetwork ? "loopback" : "none";
}

export const WAY_OUT = `A command with scope "outside" can still run, on a person's yes or with Full Permission.`;

/** Set when this sandbox cannot enforce `policy` for a command. It is then not run at all. */
export function whyUnavailable(sandbox: Sandbox, boundary: Boundary, policy: SandboxPolicy): Refusal | undefined {
  const problem = policy.scope === "outside" ? undefined : findProblem(sandbox, boundary, policy);
  return problem === undefined ? undefined : { code: "sandbox_unavailable", reason: `${problem} ${WAY_OUT}` };
}

function findProblem({ level, reason, supervises }: Sandbox, { root, home, secrets }: Boundary, policy: SandboxPolicy) {
  if (level === "none") return `No sandbox is available: ${reason}.`;
  const { hide: globs = [], reveal } = policy.globs ?? {};
  const around =
    policy.hide.find((hidden) => isWithin(root, hidden)) ??
    globs.find((glob) => coversAny([glob], root) && !coversAny(reveal, root));
  if (around)
    return `The workspace is inside the hidden path ${around}. The fix is to move it, or to change sandbox.hide or sandbox.reveal.`;
  if (supervises) return undefined;
  if (globs.length > 0 && process.platform === "linux")
    return `sandbox.hide or a Read rule has the glob ${globs[0]}, which cannot be enforced here, because commands cannot be supervised. The fix is to name each path in its place.`;
  if (level === "full") return undefined;

  // Landlock only allows, so with no mounts and no supervisor nothing can be closed inside a folder that is open.
  const closed = [...policy.protect, ...policy.hide].filter((path) => isWithinAny(path, policy.write));
  const exposed = closed.find((path) => secrets.includes(path) || existsSync(path));
  if (!exposed) return undefined;
  const folder = policy.write.find((path) => isWithin(exposed, path));
  const move = exposed === home ? "set XAGENT_HOME to a folder outside it" : "move that path out of it";
  const unhide =
    exposed === home || secrets.includes(exposed) ? "" : " or take it off sandbox.hide, or list it in sandbox.reveal";
  const narrow = folder === root ? "work in a project's own folder" : "narrow sandbox.writable or the grant";
  return `The sandbox is at level reduced, because ${reason}. At that level, with no supervisor, it cannot protect ${exposed} inside the writable folder ${folder}. The fix is to ${narrow}, or to ${move}${unhide}.`;
}

/** One for each workspace, and never the person's own cache: what is in a cache gets run. */
export function cacheFolder(boundary: Boundary): string {
  const { home, enclosure } = boundary;
  if (enclosure) return join(enclosure.own, "cache");
  const { root } = boundary.copyOf ?? boundary;
  const name = `${basename(root).replace(/\W/g, "-").slice(0, 40)}-${Bun.SHA256.hash(root, "hex").slice(0, 16)}`;
  return join(realPath(join(home, "cache")), name);
}

/**
 * Where commands may have installed programs. It is read off the disk, so the first request need not load the
 * toolchains.
 */
export function installFolders(boundary: Boundary): string[] {
  const cache = cacheFolder(boundary);
  return entriesIn(cache).flatMap(({ name }) => [join(cache, name, "bin"), join(cache, name)]);
}
