/** JSON-RPC 2.0 messages, and reading them from a stream, one a line. */
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { ERRORS, XagentError } from "../../protocol/errors.ts";

const Id = z.union([z.string(), z.number(), z.null()]);
export type Id = z.infer<typeof Id>;

export const RpcRequest = z.object({
  jsonrpc: z.literal("2.0"),
  id: Id.optional(),
  method: z.string().max(200),
  params: z.unknown().optional(),
});

/** A host's answer to a callback. */
export const RpcResponse = z
  .object({
    jsonrpc: z.literal("2.0"),
    id: Id,
    method: z.never().optional(),
    result: z.unknown().optional(),
    error: z.object({ message: z.string() }).nullish().catch({ message: "an error" }),
  })
  .refine(({ result, error }) => result !== undefined || error);

/** The id of a message that is otherwise wrong, so that its sender can match the error. */
export const idOf = (message: unknown): Id => z.object({ id: Id }).safeParse(message).data?.id ?? null;

const ID_FIRST = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*"([\w-]+)"/;
const ID_LAST = /"id"\s*:\s*"([\w-]+)"\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;

/** The callback that a line which cannot be parsed was meant to answer. Its id stands before or after its result. */
export const idAtEdge = (text: string): Id => (ID_FIRST.exec(text) ?? ID_LAST.exec(text))?.[1] ?? null;

export function errorObject(error: unknown) {
  const code = error instanceof XagentError ? error.code : "internal";
  return { code: ERRORS[code].number, message: messageOf(error), data: { code } };
}

export const failure = (id: Id, error: unknown) => ({ jsonrpc: "2.0", id, error: errorObject(error) });

export const notification = (method: string, params: unknown) => ({ jsonrpc: "2.0", method, params });

const MAX_LINE_BYTES = 64 * 1024 * 1024;

const NEWLINE = 10;
const EDGE_BYTES = 512;

/** All that is kept of a line over the limit: its start, as soon as it passes the limit, and later its end. */
export type Edge = { head: string } | { tail: string };

/** Splits bytes into lines. */
export async function* readLines(
  input: AsyncIterable<Uint8Array>,
  maxBytes = MAX_LINE_BYTES,
): AsyncGenerator<string | Edge> {
  const decoder = new TextDecoder();
  let pieces: Uint8Array[] = [];
  let bytes = 0;
  function finished() {
    const text = decoder.decode(Buffer.concat(pieces));
    return bytes > maxBytes ? { tail: text } : text;
  }

  for await (const chunk of input) {
    for (let from = 0; from < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, from);
      const piece = chunk.subarray(from, newline < 0 ? undefined : newline);
      const fitted = bytes <= maxBytes;
      bytes += piece.length;
      pieces.push(piece);
      if (bytes > maxBytes) {
        const kept = Buffer.concat(pieces);
        if (fitted) yield { head: decoder.decode(kept.subarray(0, EDGE_BYTES)) };
        pieces = [kept.subarray(-EDGE_BYTES)];
      }
      if (newline < 0) break;
      yield finished();
      [pieces, bytes, from] = [[], 0, newline + 1];
    }
  }
  if (pieces.length > 0) yield finished();
}
