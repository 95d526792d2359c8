/** JSON-RPC 2.0's envelopes. */
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { ERRORS, XagentError } from "../../protocol/errors.ts";

const Id = z.union([z.string(), z.number(), z.null()]);
export type Id = z.infer<typeof Id>;

export const Request = z.object({
  jsonrpc: z.literal("2.0"),
  id: Id.optional(),
  method: z.string().max(200),
  params: z.unknown().optional(),
});

/** A host's answer to a callback. */
export const Response = z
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
