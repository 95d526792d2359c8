/** `xagent rpc serve`: the method table as JSON-RPC 2.0, one message a line. */

import type * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { jsonLine, writeOut } from "../../ui/output.ts";
import {
  type Edge,
  failure,
  type Id,
  idAtEdge,
  idOf,
  notification,
  RpcRequest,
  RpcResponse,
  readLines,
} from "./messages.ts";

const MAX_OPEN_REQUESTS = 10_000;
const MAX_BATCH = 1_000;
/** With this much unread, the server takes no more requests until the host reads. */
const MAX_UNREAD_CHARS = 32_000_000;

/** Serves until stdin closes or `stopped` resolves. Then live runs settle, and every request gets its answer. */
export async function serve(runtime: Runtime, stopped: Promise<unknown>) {
  let unreadChars = 0;
  let lastWrite = Promise.resolve();
  function send(message: unknown) {
    const line = jsonLine(message);
    unreadChars += line.length;
    lastWrite = writeOut(line).then(() => {
      unreadChars -= line.length;
    });
    return lastWrite;
  }

  const callbacks = openCallbacks(send);
  const client = runtime.connect({
    onEvent: (event) => send(notification("run.event", event)),
    callBack: callbacks.call,
  });
  const open = new Set<Promise<unknown>>();

  /** Undefined for a notification, and for the host's answer to a callback. */
  async function respondTo(message: unknown): Promise<object | undefined> {
    const request = RpcRequest.safeParse(message);
    if (!request.success) {
      const response = RpcResponse.safeParse(message);
      if (response.success) return void callbacks.answer(response.data);
      if (callbacks.fail(idOf(message), "The host answered with neither a result nor an error.")) return undefined;
      return malformed(idOf(message), `Not a JSON-RPC 2.0 request: ${describeIssues(request.error)}.`);
    }
    const { id, method, params } = request.data;
    try {
      if (open.size >= MAX_OPEN_REQUESTS) {
        throw new XagentError("invalid_request", `${MAX_OPEN_REQUESTS} requests are open. Wait for some to end.`);
      }
      const result = await client.callByName(method, params ?? {});
      return id === undefined ? undefined : { jsonrpc: "2.0", id, result };
    } catch (error) {
      return id === undefined ? undefined : failure(id, error);
    }
  }

  async function respondToLine(line: string | Edge): Promise<object | undefined> {
    if (typeof line !== "string") {
      const id = idAtEdge("head" in line ? line.head : line.tail);
      callbacks.fail(id, "The host's answer was over 64 MB, and was dropped.");
      if ("tail" in line) return undefined;
      return malformed(null, "The line is over 64 MB, and was dropped. Attach large files by path.");
    }
    let message: unknown;
    try {
      message = JSON.parse(line);
    } catch (error) {
      callbacks.fail(idAtEdge(line), "The host's answer was not JSON.");
      const problem = `${messageOf(error).slice(0, 200)}. Send one JSON message a line.`;
      return failure(null, new XagentError("parse_error", problem));
    }
    if (!Array.isArray(message)) return respondTo(message);
    if (message.length === 0 || message.length > MAX_BATCH)
      return malformed(null, `A batch holds 1 to ${MAX_BATCH} requests.`);
    const responses = (await Promise.all(message.map(respondTo))).filter(Boolean);
    return responses.length > 0 ? responses : undefined;
  }

  let isStopping = false;
  async function readRequests() {
    for await (const line of readLines(Bun.stdin.stream())) {
      if (isStopping) return;
      if (typeof line === "string" && !/\S/.test(line)) continue;
      const handling = respondToLine(line).then((response) => {
        open.delete(handling);
        if (response) void send(response);
      });
      open.add(handling);
      if (unreadChars > MAX_UNREAD_CHARS) await lastWrite;
    }
  }

  await Promise.race([readRequests(), stopped]);
  isStopping = true;
  await runtime.close();
  await Promise.all(open);
  await lastWrite;
}

const malformed = (id: Id, message: string) => failure(id, new XagentError("invalid_message", message));

/** The requests that the server has made of its host and that are still unanswered. */
function openCallbacks(send: (message: unknown) => void) {
  const waiting = new Map<Id, PromiseWithResolvers<unknown>>();
  let count = 0;

  return {
    async call(method: string, params: { callId: string }, signal: AbortSignal): Promise<unknown> {
      signal.throwIfAborted();
      // A string, so that it cannot be mistaken for one of the host's own numbers.
      const id = `xagent-${++count}`;
      const answer = Promise.withResolvers<unknown>();
      const cancel = () => {
        send(notification("host.cancel", { id, callId: params.callId }));
        answer.reject(signal.reason);
      };
      waiting.set(id, answer);
      signal.addEventListener("abort", cancel);
      send({ jsonrpc: "2.0", id, method, params });
      try {
        return await answer.promise;
      } finally {
        waiting.delete(id);
        signal.removeEventListener("abort", cancel);
      }
    },

    /** False if no callback has that id. */
    fail(id: Id, problem: string): boolean {
      waiting.get(id)?.reject(new Error(problem));
      return waiting.has(id);
    },

    /** An answer that comes after its cancellation is dropped. */
    answer(response: z.infer<typeof RpcResponse>) {
      const answer = waiting.get(response.id);
      if (response.error) answer?.reject(new Error(response.error.message));
      else answer?.resolve(response.result);
    },
  };
}
