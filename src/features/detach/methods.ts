/** Starts a run in a process of its own: `xagent rpc sessions run`, which stays until the run has settled. */
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import * as z from "zod";
import { unlessAborted } from "../../lib/wait.ts";
import { ERRORS, type ErrorCode, XagentError } from "../../protocol/errors.ts";
import { StartedRun } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import { RunParams } from "../sessions/index.ts";

export const methods = {
  "sessions.detach": defineMethod({
    description:
      "Like `sessions.run`, but the run gets a process of its own, and goes on when this one exits. For its events, use `sessions.watch`.",
    params: RunParams,
    result: StartedRun,
    readsRuns: false,
    async handle(params, { services: { home, env }, connection: { host, signal } }) {
      if (host.policy || host.tools.length > 0) {
        const message = "A detached run cannot call this host's policy or tools. Use sessions.run.";
        throw new XagentError("invalid_request", message);
      }
      const call = ["rpc", "sessions", "run", "-", "--detached", "--account-state", home.accountDir];
      const stdin = Buffer.from(JSON.stringify({ productName: host.productName, ...params }));
      const child = Bun.spawn([process.execPath, ...call], { env, stdio: [stdin, "pipe", "pipe"], detached: true });
      child.unref();
      try {
        const started = await unlessAborted(firstLine(child.stdout), signal);
        if (!started) throw errorIn(await child.stderr.text());
        await child.stderr.cancel();
        return StartedRun.parse(JSON.parse(started));
      } catch (error) {
        // Nobody has its id, so it must not go on.
        child.kill();
        throw error;
      }
    },
  }),
};

async function firstLine(stream: ReadableStream<Uint8Array>) {
  for await (const line of createInterface(Readable.from(stream))) return line;
  return undefined;
}

const Failure = z.object({ message: z.string(), data: z.object({ code: z.enum(Object.keys(ERRORS) as ErrorCode[]) }) });

function errorIn(stderr: string) {
  const failure = Failure.safeParse(Bun.JSONL.parse(stderr.startsWith("{") ? stderr : "")[0]).data;
  if (failure) return new XagentError(failure.data.code, failure.message);
  return new XagentError("internal", `The run's process ended before the run started. ${stderr}`.trim());
}
