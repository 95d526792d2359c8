/** Finds the best sandbox that works on this machine. */
import * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import type { Env } from "../../lib/home.ts";
import { type Sandbox, unconfined } from "./sandbox.ts";

/** These can only lower what is used: asking for more than the machine has changes nothing. */
const Variables = z.object({
  XAGENT_SANDBOX: z.enum(["full", "reduced", "none"]).default("full"),
  XAGENT_SUPERVISOR: z.enum(["on", "off"]).default("on"),
  XAGENT_LANDLOCK_ABI: z.coerce.number().int().min(0).default(Number.POSITIVE_INFINITY),
});

async function tryPlatform(env: Env): Promise<Sandbox> {
  const given = Object.keys(Variables.shape).map((name) => [name, env[name]?.trim() || undefined]);
  const { data, error } = Variables.safeParse(Object.fromEntries(given));
  if (error) return unconfined(describeIssues(error));
  const limits = { level: data.XAGENT_SANDBOX, abi: data.XAGENT_LANDLOCK_ABI, supervisor: data.XAGENT_SUPERVISOR };
  // Only this platform's is loaded.
  if (process.platform === "linux") return (await import("./linux.ts")).findLinuxSandbox(limits);
  if (process.platform === "darwin") return (await import("./macos.ts")).findMacSandbox(limits);
  return unconfined(`there is none for ${process.platform}`);
}

const found = new WeakMap<Env, Promise<Sandbox>>();

/** The best sandbox that really works here. It is tried once, when first wanted. */
export const findSandbox = (env: Env): Promise<Sandbox> =>
  found.getOrInsertComputed(env, () => tryPlatform(env).catch((error) => unconfined(messageOf(error))));
