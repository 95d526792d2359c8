/** One request and its reply. Each wire format supplies the encoding and the reading; the rest is the same for all. */
import * as z from "zod";
import type { ImagePart, Message, Prefix } from "../../protocol/conversation.ts";
import type { Usage } from "../../protocol/usage.ts";
import { type Model, type ModelRequest, ProviderError, type Reply } from "../model.ts";
import type { Target } from "../target.ts";
import { imagesOf, sendable } from "./content.ts";
import { asProviderError, brokenReply, replyTooLarge } from "./failures.ts";
import { type Layout, RequestBody } from "./request-body.ts";

/** Several times what 128,000 tokens come to. */
const MAX_REPLY_CHARS = 4_000_000;
const HANG_UP_AFTER_MS = 1000;

export type Send = (body: Uint8Array, request: ModelRequest) => Promise<AsyncIterable<unknown>>;

/** Filled in as the service reports, so that an attempt that fails is charged too. */
export interface Bill {
  tokens?: Omit<Usage, "costUsd">;
  servedFast: boolean;
  /** When the service states the cost itself. */
  costUsd?: number | undefined;
}

export interface Incoming {
  events: AsyncIterable<unknown>;
  onDelta: ModelRequest["onDelta"];
  bill: Bill;
  target: Target;
  request: ModelRequest;
}

/** Undefined if the stream ended before its closing event. */
export type ReadReply = (incoming: Incoming) => Promise<Omit<Reply, "usage"> | undefined>;

interface Wire {
  layout(prefix: Prefix): Layout;
  encode(message: Message): object[];
  settings(request: ModelRequest): { model: string };
  send: Send;
  read: ReadReply;
}

export function exchange(target: Target, wire: Wire): Model["stream"] {
  const bodies = new WeakMap<Prefix, RequestBody>();
  const refusedImages = new Set<number | bigint>();
  const maySend = (image: ImagePart) => target.takesImages !== false && !refusedImages.has(Bun.hash(image.data));

  async function attempt(request: ModelRequest): Promise<Reply> {
    const { prefix, messages } = request;
    const body =
      bodies.get(prefix) ?? new RequestBody(wire.layout(prefix), (message) => wire.encode(sendable(message, maySend)));
    // Held by this request alone until it ends, since another would write over its bytes.
    bodies.delete(prefix);
    try {
      return await converse(target, wire, body.bytes(messages, wire.settings(request)), request);
    } finally {
      bodies.set(prefix, body);
    }
  }

  return async (request) => {
    try {
      return await attempt(request);
    } catch (error) {
      if (!(error instanceof ProviderError && error.facts.aboutImage)) throw error;
      // An image stays in the history, so if it were sent again every later request would fail as well.
      const images = request.messages.flatMap(imagesOf).filter(maySend);
      if (images.length === 0) throw error;
      for (const image of images) refusedImages.add(Bun.hash(image.data));
      bodies.delete(request.prefix);
      request.onImagesRefused(error.facts.aboutImage);
      return attempt(request);
    }
  };
}

async function converse(target: Target, wire: Wire, body: Uint8Array, request: ModelRequest): Promise<Reply> {
  const bill: Bill = { servedFast: false };
  const usage = (): Usage | null =>
    bill.tokens ? { ...bill.tokens, costUsd: bill.costUsd ?? target.cost(bill.tokens, bill.servedFast) } : null;

  let chars = 0;
  const onDelta: ModelRequest["onDelta"] = (kind, text) => {
    chars += text.length;
    if (chars > MAX_REPLY_CHARS) throw replyTooLarge();
    request.onDelta(kind, text);
  };

  try {
    const reply = await wire.read({ events: eventsOf(target, wire, body, request), onDelta, bill, target, request });
    // The SDKs end a stream that was aborted or cut short as if it were whole.
    if (!reply) throw brokenReply(target, "ended before it was complete");
    return { ...reply, usage: usage() };
  } catch (thrown) {
    request.signal.throwIfAborted();
    const error = thrown instanceof z.ZodError ? brokenReply(target, "held a malformed event") : thrown;
    if (error instanceof ProviderError) error.facts.usage = usage();
    throw error;
  }
}

/** Only what the SDK throws is taken for the provider's failure, not what a reader of the events does. */
async function* eventsOf(target: Target, wire: Wire, body: Uint8Array, request: ModelRequest) {
  const hangUp = new AbortController();
  let source: AsyncIterator<unknown> | undefined;
  try {
    const stream = await wire.send(body, { ...request, signal: AbortSignal.any([request.signal, hangUp.signal]) });
    source = stream[Symbol.asyncIterator]();
    for (let next = await source.next(); !next.done; next = await source.next()) yield next.value;
  } catch (error) {
    throw asProviderError(error, target, request.fastMode);
  } finally {
    if (source) void letGo(source, hangUp);
  }
}

/** A connection can be used again only if its response was read to the end, but no reply should wait for that. */
async function letGo(source: AsyncIterator<unknown>, hangUp: AbortController) {
  const timer = setTimeout(() => hangUp.abort(), HANG_UP_AFTER_MS).unref();
  const rest = await source.next().catch(() => undefined);
  clearTimeout(timer);
  if (!rest?.done) hangUp.abort();
}
