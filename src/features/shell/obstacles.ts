/** Turns what the sandbox refused into obstacles, each with the narrowest grant or scope that would remove it. */
import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { coversAny } from "../../lib/globs.ts";
import { entryAt, isWithin, isWithinAny } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import {
  GIT_CONFIG,
  grantNames,
  pathToGrant,
  type ResolvedGrant,
  resolveGrants,
  writeGrant,
} from "../../sandbox/boundary/grants.ts";
import { hides, isUnreadable } from "../../sandbox/boundary/hidden.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { isReadOnly } from "../../sandbox/boundary/read-only.ts";
import { type Command, PRIVILEGED_PROGRAMS } from "../../sandbox/command.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { ANY_HOST, netGrant } from "../../sandbox/network/rules.ts";
import type { Attempt } from "../../sandbox/platform/process.ts";
import { writableScratch } from "../../sandbox/scratch.ts";
import type { Findings } from "../../sandbox/supervision.ts";
import { folderToGrant, isHarmlessWrite } from "../../sandbox/toolchains/table.ts";

/** Programs try these, and work without them. */
const IGNORED_PATHS = [/^\/(proc|sys|dev)\//, /^\/(var\/)?run\/(nscd|systemd|dbus)\//, /\/bus$/];
/** What REPLs, pagers and wget remember between runs. */
const HISTORY = /\/\.(\w*_history|histfile|lesshs[tQ]|wget-hsts|viminfo|Rhistory)[^/]*$/;

/** One thing that was refused. Without `grant` or `scope`, nothing allows it. */
export interface Obstacle {
  /** Completes "The sandbox refused to …". */
  action: string;
  subject: string;
  grant?: string | undefined;
  scope?: "workspace" | "outside";
  /** For scope `outside`: what the person can do that is narrower. */
  instead?: string;
}

const IN_PLACE: Attempt["what"][] = ["write", "append", "connect", "mode", "attributes"];

const ON_THE_NETWORK: Attempt["what"][] = ["network", "dial", "resolve", "udp"];

const TEMP_FOLDERS = ["/tmp", "/var/tmp"];

/** As with a process id, a hash or a UUID in it. */
const NUMBERED = /\d{3}|[\da-f]{8}|^\.tmp/;
const GENERATED = /tmp|^sed\w{6}$|(?=\w*[\dA-Z])\w{6}/;

export function findObstacles(findings: Findings, command: Command, failed: boolean, run: Run): Obstacle[] {
  const { boundary, grants } = command;
  const { env } = run.services;
  const notAsked = grantNames(boundary).filter((name) => !grants.includes(name));
  const unused = resolveGrants(notAsked, boundary, env);
  const refused = findings.refused
    .filter((attempt) => failed || !isOftenOptional(attempt))
    .filter(
      (attempt) =>
        !IGNORED_PATHS.some((pattern) => pattern.test(attempt.path)) &&
        !isHarmlessWrite(attempt.path) &&
        !(HISTORY.test(attempt.path) && (command.tty || attempt.what !== "read")) &&
        worksWithoutSandbox(attempt),
    )
    .map((attempt) => obstacleOf(attempt, command, unused, run));

  const guarded = findings.guarded.map(({ path, settings, isAgentHooks }): Obstacle => {
    const subject = settings?.length ? `${settings.join(", ")} in ${path}` : path;
    if (isAgentHooks) return { action: "change", subject, scope: "outside", instead: "make that change yourself" };
    return { action: "change", subject, grant: GIT_CONFIG };
  });

  const programs = failed ? findings.programs : [];
  const holdsSomething = ({ read, write, env: names }: ResolvedGrant) =>
    [...read, ...write].some((path) => existsSync(path)) || names.some((name) => env[name]);
  const withheld = unused
    .filter((grant) => holdsSomething(grant) && !refused.some((obstacle) => obstacle.grant === grant.name))
    .flatMap(({ name, programs: needing }) =>
      needing
        .filter((program) => programs.includes(program))
        .map((program) => ({ action: "give credentials to", subject: program, grant: name })),
    );
  const privileged = programs
    .filter((name) => PRIVILEGED_PROGRAMS.includes(name))
    .map((name) => ({ action: "give privileges to", subject: name }));
  return [...guarded, ...refused, ...withheld, ...privileged];
}

function obstacleOf(attempt: Attempt, command: Command, unused: ResolvedGrant[], run: Run): Obstacle {
  const { what, path } = attempt;
  const { scope, boundary, grants } = command;
  if (what === "network") {
    if (boundary.network && scope === "workspace")
      return { action: "use", subject: "the network", grant: netGrant(ANY_HOST) };
    if (boundary.network) return { action: "use", subject: "the network", scope: "workspace" };
    const subject = "the network, since sandbox.network is off";
    return { action: "use", subject, scope: "outside", instead: "turn that on" };
  }
  if (ON_THE_NETWORK.includes(what)) {
    const tried = what === "dial" ? `connect to ${path}` : what === "resolve" ? "look up a name" : "send UDP";
    return { action: "let a program", subject: `${tried} without the proxy in HTTPS_PROXY`, grant: netGrant(ANY_HOST) };
  }
  const action = what === "read" ? what : what === "connect" ? "connect to" : "write";
  const stopped = { action, subject: path };
  if (isWithinAny(path, boundary.secrets)) return stopped;
  if (isUnreadable(boundary, path)) return { action, subject: `${path}, which a deny rule covers` };
  if (action === "write" && isReadOnly(boundary, path)) return { action, subject: `${path}, which is protected` };
  if (action === "write" && coversAny(boundary.askToWrite, path)) {
    const subject = `${path}, which an ask rule covers`;
    return { action, subject, scope: "outside", instead: "let the edit tool change it" };
  }

  const opened = ({ read, write, sockets }: ResolvedGrant) =>
    what === "connect" ? sockets : what === "read" ? [...read, ...write] : write;
  const named = unused.find((grant) => isWithinAny(path, opened(grant)));
  if (named) return { ...stopped, grant: named.name };
  const { commonDir = "" } = workspacesOf(boundary).find(({ git }) => git && isWithin(path, git.commonDir))?.git ?? {};
  const open = [...userFolders(boundary, []), ...writableScratch(run)];
  const isNewInTmp = isWithin(path, "/tmp") && !existsSync(path.split("/", 3).join("/"));
  if (scope === "read" && (isWithinAny(path, open) || commonDir || isNewInTmp))
    return { ...stopped, scope: "workspace" };
  const instead = "name it in a grant under sandbox.grants";
  if (hides(boundary, path)) {
    const subject = `${path}, which is hidden`;
    return { action, subject, scope: "outside", instead: `${instead}, or in sandbox.reveal` };
  }
  if (action !== "write" || isWithin(path, boundary.home)) return { ...stopped, scope: "outside", instead };
  if (commonDir && isWithin(path, `${commonDir}/hooks`)) return { ...stopped, grant: GIT_CONFIG };

  // A writable folder's own name belongs to the folder around it.
  if (writableScratch(run).includes(path)) return { action: "remove", subject: path };
  const grant = writeGrant(folderToGrant(path) ?? pathToOpen(attempt));
  if (grants.includes(grant) || open.map(writeGrant).includes(grant))
    return { ...stopped, scope: "outside", instead: "make that change yourself" };
  return { ...stopped, grant };
}

/** Where the next try would use another name, only the folder is of any use. */
function pathToOpen({ what, path, other }: Attempt): string {
  if (IN_PLACE.includes(what)) return pathToGrant(path, false);
  const [folder, name, isPrivate] = [dirname(path), basename(path), other === "private"];
  if (TEMP_FOLDERS.includes(folder) && (isPrivate || NUMBERED.test(name))) return folder;
  const isRandom = isPrivate && GENERATED.test(name);
  if (what === "mkdir") return pathToGrant(path, isRandom || NUMBERED.test(name));
  return isRandom && pathToGrant(path, true) === path ? folder : pathToGrant(path, true);
}

/** Libraries try sockets all the time, and `git diff` saves what it learnt in the index if it can. */
const isOftenOptional = ({ what, path }: Attempt) =>
  what === "connect" ||
  ON_THE_NETWORK.includes(what) ||
  (basename(path) === "index.lock" && !!entryAt(join(dirname(path), "HEAD")));

function worksWithoutSandbox({ what, path }: Attempt): boolean {
  const isInPlace = IN_PLACE.includes(what) && existsSync(path);
  try {
    if (what === "read") accessSync(path, constants.R_OK);
    else if (!ON_THE_NETWORK.includes(what) && existsSync(dirname(path)))
      accessSync(isInPlace ? path : dirname(path), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
