/** Each session's shell. It is apart from `Shell`, so that a run with no command never loads that. */
import { removeScratch } from "../../sandbox/scratch.ts";
import type { Shell } from "./shell.ts";

export const shells = new Map<string, Shell>();

export async function closeShells(sessionId?: string) {
  const closing = [...shells].filter(([id]) => sessionId === undefined || id === sessionId);
  for (const [id] of closing) shells.delete(id);
  await Promise.all(closing.map(([, shell]) => shell.close()));
  await removeScratch(sessionId);
}
