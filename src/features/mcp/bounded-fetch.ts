import type { FetchLike } from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { connectionAdvice } from "../../lib/network.ts";
import { FLOODED, MAX_BYTES } from "./limits.ts";

/** `onFault` hears of a response that is too long. */
export const boundedFetch =
  (onFault: (why: string) => void = () => {}): FetchLike =>
  async (url, init) => {
    // Each request has a time limit of its own, which may be longer than Bun's.
    const response = await fetch(url, { ...init, timeout: false } as RequestInit).catch((error) => {
      const advice = !init?.signal?.aborted && connectionAdvice(error, url);
      // The error keeps its class, by which the SDK tells a failure of the network.
      throw advice ? Object.assign(error, { message: `${messageOf(error)}. ${advice}` }) : error;
    });
    let bytes = 0;
    const counter = new TransformStream<Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes <= MAX_BYTES) return controller.enqueue(chunk);
        onFault(FLOODED);
        controller.error(new Error(FLOODED));
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  };
