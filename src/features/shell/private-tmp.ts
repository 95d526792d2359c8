/** A file that the person asked for in /tmp would seem delivered, and be gone with the session. */
import type { Run } from "../../runtime/feature.ts";
import { hasScratch, isInPrivateTmp } from "../../sandbox/scratch.ts";

const toldPaths = () => new Set<string>();

export function newsOfPrivateTmp(run: Run): string | undefined {
  if (!hasScratch(run)) return undefined;
  const known = run.once(toldPaths);
  const named = run.asked().match(/(?<![\w.~/-])\/tmp\/[\w.-]*\w/g) ?? [];
  const path = named.find((at) => !known.has(at) && isInPrivateTmp(at, run));
  if (!path) return undefined;
  known.add(path);
  const fact = `${path} was written in the session's private /tmp, which is removed when xagent exits.`;
  if (run.config.attended || run.config.permission === "full")
    return `${fact} If the person is to get it, write it with a command that has grants: ["write:${path}"].`;
  run.notice("warning", "sandbox_refused", `${fact} To get it, pass --allow write:${path}.`);
  return `${fact} If the person is to get it, put it in the workspace, and say so.`;
}
