/** For tests of undo. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Gap } from "../features/undo/store/gaps.ts";
import type { Result } from "../runtime/method-table.ts";
import type { App } from "./app.ts";
import { call, say, type Turn } from "./model-server/script.ts";
import type { startHost } from "./rpc-host.ts";

/** A command, a call, or something that the person does between two calls. */
type Step = string | Turn | (() => unknown);

export async function play(app: App, host: ReturnType<typeof startHost>, steps: Step[], params: object = {}) {
  const rest = [...steps];
  app.model.play(async () => {
    let step = rest.shift();
    for (; typeof step === "function"; step = rest.shift()) await step();
    return step === undefined ? say("Done.") : typeof step === "string" ? call("bash", { command: step }) : step;
  });
  const { runId, sessionId } = await host.run({ permission: "auto", ...params });
  return { runId, sessionId };
}

export const rows = ({ files }: Result<"runs.diff">) =>
  files.map(({ status, from, path }) => `${status} ${from ? `${from} > ` : ""}${path}`);

export const gaps = (list: Gap[]) => list.map(({ reason, subject }) => `${reason} ${subject}`).sort();

export function storeBytes({ xagentHome }: App): number {
  const state = join(xagentHome, "state");
  const names = readdirSync(state, { recursive: true, encoding: "utf8" }).filter((name) =>
    /^(snapshots\.db(-wal)?$|kept\/)/.test(name),
  );
  return names.reduce((sum, name) => sum + (statSync(join(state, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}
