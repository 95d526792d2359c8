import type * as z from "zod";
import { type Id, notification, type Response } from "./messages.ts";

/** The requests that the server has made of its host and that are still unanswered. */
export function openCallbacks(send: (message: unknown) => void) {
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
    answer(response: z.infer<typeof Response>) {
      const answer = waiting.get(response.id);
      if (response.error) answer?.reject(new Error(response.error.message));
      else answer?.resolve(response.result);
    },
  };
}
