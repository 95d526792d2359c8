import { existsSync } from "node:fs";
import { coversAny } from "../lib/globs.ts";
import { isWithin } from "../lib/paths.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { isWithinAny, type SandboxPolicy } from "./policy.ts";
import type { Sandbox } from "./sandbox.ts";

export const WAY_OUT = `A command with scope "outside" can still run, on a person's yes or with Full Permission.`;

/** Set when this sandbox cannot hold a command to `policy`. It is then not run at all. */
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
    return `sandbox.hide has the glob ${globs[0]}, which cannot be enforced here, because commands cannot be supervised. The fix is to name each path in its place.`;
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
