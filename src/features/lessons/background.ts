import type { Run } from "../../runtime/feature.ts";
import { whyNotReflect } from "./evidence.ts";

/** In a process of its own, which this one neither waits for nor takes with it. */
export function reflectInBackground({ services, runId }: Run) {
  if (whyNotReflect(services.store, runId)) return;
  const { home, env } = services;
  const call = ["rpc", "lessons", "reflect", JSON.stringify({ runId }), "--account-state", home.accountDir];
  Bun.spawn([process.execPath, ...call], {
    cwd: home.dir,
    env: { ...env, XAGENT_HOME: home.dir },
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
}
