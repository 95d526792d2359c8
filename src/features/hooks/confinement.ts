/** Where a hook runs, and what the person is told when the sandbox is in its way. */
import { join } from "node:path";
import { makePrivateFolder } from "../../lib/home.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Program } from "../../runtime/program.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import type { Findings } from "../../sandbox/supervision.ts";
import { isHarmlessWrite } from "../../sandbox/toolchains/table.ts";
import { folderVariables, runCanEdit } from "../trust/index.ts";
import { type Hook, notifies } from "./load.ts";

const MAX_NAMED = 3;

const isLetOut = ({ origin, item, unconfined }: Hook) =>
  origin.source === "home" ? unconfined : item?.trust === "unconfined";

function scopeOf(hook: Hook, { config: { sandbox, plan } }: Run): Program["scope"] {
  const isEditable = runCanEdit(hook.origin, sandbox);
  // A plan run changes nothing, so there no trust lets a script of the workspace write.
  if (plan && isEditable) return "read";
  if (isLetOut(hook) || (notifies(hook.event) && !isEditable)) return "unconfined";
  return plan ? "read" : "workspace";
}

export function placeOf(hook: Hook, run: Run): Omit<Program, "text"> {
  const { sandbox: boundary, workingDirectory } = run.config;
  const place = { scope: scopeOf(hook, run), boundary, env: folderVariables(hook.origin, boundary) };
  if (!notifies(hook.event) || runCanEdit(hook.origin, boundary)) return { ...place, cwd: workingDirectory };
  // It needs the desktop, and so no sandbox. Away from the project, it finds no program that the model has put there.
  const cwd = makePrivateFolder(join(boundary.home, "cache", "hooks"));
  return { ...place, cwd, env: { ...place.env, PATH: trustedPath(run.services, userFolders(boundary, [])) } };
}

/** Empty for one that is outside the sandbox. */
export function wayOut(hook: Hook, run: Run): string {
  const { origin, item } = hook;
  const scope = scopeOf(hook, run);
  if (scope === "unconfined") return "";
  const where = scope === "read" ? " In plan mode it cannot write or use the network." : " It runs in the sandbox.";
  if (origin.source === "home") return `${where} To let it out, add "unconfined": true to its entry.`;
  const canLeave = item && !(scope === "read" && runCanEdit(origin, run.config.sandbox));
  return canLeave ? `${where} To let it out, run \`xagent trust --unconfined ${item.id.slice(0, 8)}\`.` : where;
}

/** Libraries try sockets and optional files all the time, so only writes count. */
export function refusedWrites({ refused, guarded }: Findings): string {
  const writes = refused.filter(
    ({ what, path }) =>
      path.startsWith("/") &&
      what !== "read" &&
      what !== "connect" &&
      !/^\/(proc|sys|dev)\//.test(path) &&
      !isHarmlessWrite(path),
  );
  return [...new Set([...writes, ...guarded].map(({ path }) => path))].slice(0, MAX_NAMED).join(", ");
}
