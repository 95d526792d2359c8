/** A grant is a named bundle of paths, sockets and variables that one sandboxed command may ask for. */
import { homedir } from "node:os";
import { dirname } from "node:path";
import { coversAny } from "../../lib/globs.ts";
import type { Env } from "../../lib/home.ts";
import { isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { isSecretVariable } from "../../lib/redaction/secret-names.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Boundary, Grant } from "../../protocol/run-config.ts";
import { isGitDir } from "../git/workspace.ts";
import { ANY_HOST, exactRule, grantedRule, netGrant, RULE_FORMS } from "../network/rules.ts";
import { hides } from "./hidden.ts";
import { readersOf } from "./registry-files.ts";

export const GIT_CONFIG = "git-config";
export const REGISTRIES = "registries";
const WRITE = "write:";

const GNUPG = ["~/.gnupg", `/run/user/${process.getuid?.()}/gnupg`];

const BUILT_IN: Record<string, Grant> = {
  ssh: {
    description:
      "your SSH keys and agent, and so every host that accepts them; reaches the hosts in your SSH config and known_hosts",
    read: ["~/.ssh"],
    sockets: ["$SSH_AUTH_SOCK"],
    env: ["SSH_AUTH_SOCK"],
    programs: ["ssh", "ssh-add"],
  },
  gh: {
    description: "your GitHub login, and all that it may do; reaches the hosts that gh is signed in to",
    // On macOS gh keeps its token in the Keychain.
    read: [
      "~/.config/gh",
      "$XDG_CONFIG_HOME/gh",
      "$GH_CONFIG_DIR",
      ...(process.platform === "darwin" ? ["~/Library/Keychains"] : []),
    ],
    env: ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
    programs: ["gh"],
  },
  gpg: {
    description: "your GnuPG keys, agent and settings, to sign and decrypt as you",
    write: GNUPG,
    sockets: GNUPG,
    programs: ["gpg"],
  },
  docker: {
    description: "the Docker daemon, which is as good as root on this machine",
    read: ["~/.docker/config.json"],
    sockets: ["/var/run/docker.sock", "$XDG_RUNTIME_DIR/docker.sock", "~/.docker/run/docker.sock", "$DOCKER_HOST"],
  },
  [GIT_CONFIG]: {
    description: "git's hooks and config, and so what git runs outside the sandbox and where it pushes",
  },
};

/** The grant `registries` is for a command that calls a package manager without naming it. */
const allGrants = ({ registryFiles: read, grants }: Boundary): Record<string, Grant> => ({
  ...BUILT_IN,
  ...(read?.length ? { [REGISTRIES]: { description: "your package managers' logins", read } } : {}),
  ...grants,
});

/** The programs that need a grant. For `registries` that takes a look at the disk, so it is done only on demand. */
const programsOf = (name: string, { programs = [], read = [] }: Grant, { grants }: Boundary) =>
  name === REGISTRIES && !(name in grants) ? readersOf(read, process.env) : programs;

export const grantPrograms = (boundary: Boundary) =>
  Object.entries(allGrants(boundary)).flatMap(([name, grant]) => programsOf(name, grant, boundary));

export const grantNames = (boundary: Boundary) => Object.keys(allGrants(boundary));

/** A grant with its variables expanded: every path is real. */
export interface ResolvedGrant extends Required<Grant> {
  name: string;
  /** Whether it opens hidden paths too. A `write:` grant does not. */
  uncovers: boolean;
}

export const writeGrant = (path: string) => WRITE + path;

export const grantedPath = (name: string) => (name.startsWith(WRITE) ? name.slice(WRITE.length) : undefined);

/** Folders that many programs share. A grant of one would be far wider than the task. */
const SHARED = ["~/.cache", "~/.config", "~/.local/share", "~/.local/state", "~/.local/bin", "/tmp", "/var/tmp"];

const isShared = (folder: string) =>
  isWithin(realPath(homedir()), folder) ||
  dirname(folder) === "/" ||
  SHARED.some((shared) => isWithin(realPath(shared), folder));

/** The narrowest path whose grant lets a refused write through. A new file often brings others, such as a lock. */
export function pathToGrant(path: string, takesFolder: boolean): string {
  const folder = dirname(path);
  // A push writes all over a repository.
  for (let at = folder; at !== "/"; at = dirname(at)) if (isGitDir(at)) return at;
  if (!isFolder(folder)) return pathToGrant(folder, false);
  return takesFolder && !isShared(folder) ? folder : path.replace(/\.lock$/, "");
}

/** A grant by the one name that it is approved and remembered under: a `write:` grant's path is real. */
export function exactGrant(name: string, from: string, boundary: Boundary): string {
  const { home, secrets } = boundary;
  const rule = grantedRule(name);
  if (rule !== undefined) {
    const exact = exactRule(rule);
    if (!exact) throw new XagentError("invalid_request", `${name} must name ${RULE_FORMS}.`);
    return netGrant(exact);
  }
  const typed = grantedPath(name);
  if (typed === undefined) return name;
  const refuse = (why: string) => new XagentError("invalid_request", `${name} ${why}.`);
  if (!typed || /[\0*]|^\$/.test(typed)) throw refuse("must name a file or folder, as write:~/data does");
  const path = realPath(typed, from);
  if (path === "/") throw refuse("would open everything. Name the folder that is needed");
  const closed = hides(boundary, path) ? path : secrets.find((folder) => isWithin(path, folder));
  if (closed) throw refuse(`cannot be granted: ${closed} is hidden`);
  if (path === home || dirname(path) === home) throw refuse("would open xagent's own settings");
  return writeGrant(path);
}

/** A path that starts with an unset variable is left out. */
function expand(path: string, env: Env): string[] {
  const expanded = path.replace(/^\$(\w+)/, (_, name) => env[name]?.replace(/^unix:\/\//, "") || "unset");
  return /^[/~]/.test(expanded) ? [realPath(expanded)] : [];
}

export function resolveGrants(names: string[], boundary: Boundary, env: Env): ResolvedGrant[] {
  const grants = new Map(Object.entries(allGrants(boundary)));
  return [...new Set(names)].map((name) => {
    const path = grantedPath(name);
    const rule = grantedRule(name);
    const grant = path ? { write: [path] } : rule ? { hosts: [rule] } : grants.get(name);
    if (!grant) {
      throw new Error(
        `There is no grant named ${name}. Use one of: ${grantNames(boundary).join(", ")}, write:<path>, net:<host>.`,
      );
    }
    // Paths from config.json and the gate are real already. Resolving them again would follow a link planted since.
    const isPinned = (at: string) => (!!path || name in boundary.grants) && at.startsWith("/");
    const real = (paths: string[] = []) => paths.flatMap((at) => (isPinned(at) ? at : expand(at, env)));
    const { description = "", read, write, sockets, env: variables = [], hosts = [] }: Grant = grant;
    const programs = programsOf(name, grant, boundary);
    const paths = { read: real(read), write: real(write), sockets: real(sockets) };
    return { name, description, ...paths, env: variables, programs, hosts, uncovers: !path };
  });
}

/** What a grant opens, for the person who is asked to approve it. */
export function exposes(
  { description, read, write, sockets, env, hosts }: ResolvedGrant,
  canNameSockets: boolean,
): string {
  const listed = (label: string, items: string[]) => items.length > 0 && `${label} ${items.join(", ")}`;
  return [
    description,
    listed("reads", read),
    listed("writes", write),
    listed("connects to", canNameSockets || sockets.length === 0 ? sockets : ["every unix socket (an older kernel)"]),
    listed("sees", env),
    listed("reaches", hosts.includes(ANY_HOST) ? ["every host, with no proxy"] : hosts),
  ]
    .filter(Boolean)
    .join("; ");
}

/** The variables that a sandboxed command does not get. Providers' keys are not listed: no command gets them at all. */
export function withheldVariables(env: Env, boundary: Boundary): string[] {
  const { keyVariables, passEnv } = boundary;
  const ofGrants = Object.values(allGrants(boundary)).flatMap((grant) => grant.env ?? []);
  return Object.keys(env)
    .filter((name) => ofGrants.includes(name) || isSecretVariable(name, env[name]))
    .filter((name) => !keyVariables.includes(name) && !coversAny(passEnv, name))
    .sort();
}
