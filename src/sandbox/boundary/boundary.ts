/**
 * Creates a run's boundary, and says which side of it a path is on. File tools ask here. For commands, the kernel
 * enforces the same rules.
 */

import { dirname, join, relative } from "node:path";
import type { Home } from "../../lib/home.ts";
import { isFolder, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Boundary, Grant, Workspace } from "../../protocol/run-config.ts";
import { findGuarded, type GuardedKind } from "../git/guarded-paths.ts";
import { findWorkspace, workspacesOf } from "../git/workspace.ts";
import { exactRule, grantedRules, pinnedRules } from "../network/rules.ts";
import { exactGrant, GIT_CONFIG, grantedPath, pathToGrant, writeGrant } from "./grants.ts";
import { type HideSettings, isHidden, isSecret, isUnreadable, resolveHidden } from "./hidden.ts";
import { isReadOnly } from "./read-only.ts";

/** The `sandbox` section of config.json. */
interface SandboxSettings extends HideSettings {
  network: boolean | string[];
  unixSockets: boolean;
  writable: string[];
  passEnv: string[];
  grants: Record<string, Grant>;
}

export function createBoundary(
  workingDirectory: string,
  home: Home,
  config: { sandbox: SandboxSettings },
  keyVariables: string[],
): Boundary {
  const { hide, reveal, writable, grants, network, ...switches } = config.sandbox;
  const workspace = findWorkspace(workingDirectory);
  const real = (paths: string[]) => [...new Set(paths.map((path) => realPath(path)))];
  return {
    ...workspace,
    ...switches,
    ...networkFields(network),
    home: home.dir,
    secrets: real([home.stateDir, home.accountDir, join(home.dir, "mcp.json")]),
    ...resolveHidden(config.sandbox, [workspace]),
    writable: real(writable),
    grants: Object.fromEntries(Object.entries(grants).map(([name, grant]) => [name, withRealPaths(grant)])),
    keyVariables,
  };
}

const exactRules = (rules: string[] = []) => rules.flatMap((rule) => exactRule(rule) ?? []);

export const networkFields = (network: SandboxSettings["network"]): Pick<Boundary, "network" | "hosts"> =>
  typeof network === "boolean" ? { network } : { network: true, hosts: exactRules(network) };

/** Only that folder, though it may be part of a larger repository. */
export function addedFolder(boundary: Boundary, dir: string, from: string): Workspace {
  const root = realPath(dir, from);
  const refuse = (why: string) => new XagentError("invalid_request", `${dir || '""'} cannot be added: ${why}.`);
  if (!dir || !isFolder(root)) throw refuse("there is no such folder");
  if (root === "/") throw refuse("it holds everything. Name a project's folder");
  if (isHidden(boundary, root) || root === boundary.home) throw refuse("it is hidden, or is xagent's home");
  const found = findWorkspace(root);
  return found.root === root ? found : { root, git: null };
}

/** With the folders that the person added, and what the grants that they gave in advance open for every call. */
export function widenBoundary(
  boundary: Boundary,
  from: string,
  addDirs: string[],
  allow: string[],
  config: { sandbox: SandboxSettings },
) {
  const exact = allow.map((name) => exactGrant(name, from, boundary));
  const added = new Map(addDirs.map((dir) => addedFolder(boundary, dir, from)).map((folder) => [folder.root, folder]));
  const roots = [boundary.root, ...added.keys()];
  const more = [...added.values()].filter(({ root }) => root !== boundary.root && !isWithinAny(dirname(root), roots));
  const sandbox: Boundary = {
    ...boundary,
    ...(more.length > 0 && { added: more, ...resolveHidden(config.sandbox, [boundary, ...more]) }),
    writable: [...boundary.writable, ...exact.flatMap((name) => grantedPath(name) ?? [])],
    ...(grantedRules(exact).length > 0 && { hosts: [...pinnedRules(boundary), ...grantedRules(exact)] }),
    ...(exact.includes(GIT_CONFIG) && { gitConfig: true }),
  };
  return { sandbox, allow: exact };
}

/** A path that starts with a variable is left for the moment of use, since sockets move between logins. */
function withRealPaths({ read, write, sockets, hosts, ...rest }: Grant): Grant {
  const real = (paths: string[] = []) => paths.map((path) => (path.startsWith("$") ? path : realPath(path)));
  const paths = { read: real(read), write: real(write), sockets: real(sockets) };
  return { ...rest, ...paths, ...(hosts && { hosts: exactRules(hosts) }) };
}

const AGENT_HOOKS = /^\.xingular(\/hooks\.json(\/|$)|$)/i;
/** Undo does not cover git's folder, so of all that is in it only the lists of patterns are left to the file tools. */
const GIT_INTERNALS = /(^|\/)\.git(\/(?!info\/(exclude|attributes|sparse-checkout)$)|$)/i;
const RUNS_PROGRAMS = /(^|\/)\.git\/(hooks\/|config$)/i;

interface Obstacle {
  why: string;
  /** The grant that removes it, if one does. */
  grant?: string;
}

function obstacleTo(boundary: Boundary, path: string, guarded?: Map<string, GuardedKind>): Obstacle | undefined {
  const { root, home, writable, gitConfig } = boundary;
  if (isHidden(boundary, path)) return { why: `${path} is a hidden path` };
  if (isReadOnly(boundary, path)) return { why: `${path} is protected` };
  const folders = [...workspacesOf(boundary).map(({ root }) => root), ...writable];
  const folder = folders.filter((at) => isWithin(path, at)).sort((a, b) => b.length - a.length)[0];
  // A workspace may itself lie in the home, as a worktree does.
  if (isWithin(path, home) && (!folder || isWithin(home, folder))) return { why: `${path} is in the agent's home` };
  if (!folder) return { why: `${path} is outside the workspace, ${root}`, grant: writeGrant(pathToGrant(path, false)) };

  // The list adds what only a link, a .git file or git's config reveals.
  const kinds = [...(guarded ?? findGuarded(boundary))].flatMap(([at, kind]) => (isWithin(path, at) ? kind : []));
  const [name, why] = [relative(folder, path), `${path} can make git or the agent run a program`];
  if (AGENT_HOOKS.test(name) || kinds.includes("agent")) return { why };
  if (kinds.length > 0 || RUNS_PROGRAMS.test(name)) return gitConfig ? undefined : { why, grant: GIT_CONFIG };
  return GIT_INTERNALS.test(name) ? { why: `${path} is git's own, and is changed by running git` } : undefined;
}

/** Why writing `path` counts as outside, or undefined when it is an ordinary write. */
export const whyOutside = (boundary: Boundary, path: string, guarded?: Map<string, GuardedKind>) =>
  obstacleTo(boundary, path, guarded)?.why;

function refuseSecrets(boundary: Boundary, paths: string[]): Refusal | undefined {
  const denied = paths.find((path) => isUnreadable(boundary, path));
  if (denied)
    return {
      code: "rule",
      reason: `A Read deny rule in Claude Code's settings covers ${denied}, and no approval opens it.`,
    };
  const secret = paths.find((path) => isSecret(boundary, path));
  if (secret === undefined) return undefined;
  const reason = `${secret} is hidden: it holds the agent's own secrets, and no approval opens it.`;
  return { code: "outside_workspace", reason };
}

/** What the gate needs to know about a call that reads or writes paths. */
interface PathEffect {
  kind: "read" | "workspace" | "outside";
  reads?: string[];
  writes?: string[];
  subject?: string;
  why?: string;
  instead?: string[] | undefined;
  refusal?: Refusal | undefined;
}

export function readEffect(boundary: Boundary, reads: string[]): PathEffect {
  const hidden = reads.find((path) => isHidden(boundary, path));
  if (hidden === undefined) return { kind: "read", reads };
  return { kind: "outside", reads, why: `${hidden} is a hidden path`, refusal: refuseSecrets(boundary, reads) };
}

/** `scratch` are the session's temp folders. */
export function writeEffect(boundary: Boundary, writes: string[], scratch: string[] = []): PathEffect {
  const userPaths = writes.filter((path) => !isWithinAny(path, scratch));
  const kept = userPaths.find((path) => isReadOnly(boundary, path));
  if (kept !== undefined) {
    const reason = `${kept} is protected: this run may not change it, and no approval opens it.`;
    return { kind: "outside", writes, why: `${kept} is protected`, refusal: { code: "protected", reason } };
  }
  const obstacles = userPaths.flatMap((path) => obstacleTo(boundary, path) ?? []);
  const [first] = obstacles;
  if (!first) return { kind: "workspace", writes, subject: "edits" };
  const grants = obstacles.flatMap(({ grant }) => grant ?? []);
  const instead = grants.length === obstacles.length ? [...new Set(grants)] : undefined;
  return { kind: "outside", writes, why: first.why, instead, refusal: refuseSecrets(boundary, writes) };
}
