/** One request and its reply. Each wire format supplies the encoding and the reading; the rest is the same for all. */
import * as z from "zod";
import { type ImagePart, type Message, type Part, type Prefix, textPart } from "../protocol/conversation.ts";
import { Effort } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";
import { asProviderError, brokenReply, replyTooLarge } from "./failures.ts";
import { type Endpoint, type Model, type ModelRequest, ProviderError, type Reply } from "./model.ts";
import { type Layout, RequestBody } from "./request-body.ts";

/** Several times what 128,000 tokens come to. */
const MAX_REPLY_CHARS = 4_000_000;
const DISCONNECT_AFTER_MS = 1000;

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
  endpoint: Endpoint;
  request: ModelRequest;
}

/** Undefined if the stream ended before its closing event. */
export type ReadResult = Omit<Reply, "usage"> | undefined;

/** Fields of a reply, any of which a server may leave out. */
export const maybeText = z.string().nullish();
export const count = z.number().nonnegative().nullish();

/** What differs between the APIs. */
interface Wire {
  layout(prefix: Prefix): Layout;
  encode(message: Message): object[];
  settings(request: ModelRequest): { model: string };
  send: Send;
  read(incoming: Incoming): Promise<ReadResult>;
}

export function exchange(endpoint: Endpoint, wire: Wire): Model["stream"] {
  const bodies = new WeakMap<Prefix, RequestBody>();
  const refusedImages = new Set<number | bigint>();
  const maySend = (image: ImagePart) => endpoint.takesImages !== false && !refusedImages.has(Bun.hash(image.data));

  async function attempt(request: ModelRequest): Promise<Reply> {
    const { prefix, messages } = request;
    const body =
      bodies.get(prefix) ?? new RequestBody(wire.layout(prefix), (message) => wire.encode(sendable(message, maySend)));
    // Held by this request alone until it ends, since another would write over its bytes.
    bodies.delete(prefix);
    try {
      return await sendAndRead(endpoint, wire, body.bytes(messages, wire.settings(request)), request);
    } finally {
      bodies.set(prefix, body);
    }
  }

  return async (request) => {
    try {
      return await attempt(request);
    } catch (error) {
      if (!(error instanceof ProviderError && error.details.aboutImage)) throw error;
      // An image stays in the history, so if it were sent again every later request would fail as well.
      const images = request.messages.flatMap(imagesOf).filter(maySend);
      if (images.length === 0) throw error;
      for (const image of images) refusedImages.add(Bun.hash(image.data));
      bodies.delete(request.prefix);
      request.onImagesRefused(error.details.aboutImage);
      return attempt(request);
    }
  };
}

async function sendAndRead(endpoint: Endpoint, wire: Wire, body: Uint8Array, request: ModelRequest): Promise<Reply> {
  const bill: Bill = { servedFast: false };
  const usage = (): Usage | null =>
    bill.tokens ? { ...bill.tokens, costUsd: bill.costUsd ?? endpoint.cost(bill.tokens, bill.servedFast) } : null;

  let chars = 0;
  const onDelta: ModelRequest["onDelta"] = (kind, text) => {
    chars += text.length;
    if (chars > MAX_REPLY_CHARS) throw replyTooLarge();
    request.onDelta(kind, text);
  };

  try {
    const reply = await wire.read({
      events: eventsOf(endpoint, wire, body, request),
      onDelta,
      bill,
      endpoint,
      request,
    });
    // The SDKs end a stream that was aborted or cut short as if it were whole.
    if (!reply) throw brokenReply(endpoint, "ended before it was complete");
    return { ...reply, usage: usage() };
  } catch (thrown) {
    request.signal.throwIfAborted();
    const error = thrown instanceof z.ZodError ? brokenReply(endpoint, "held a malformed event") : thrown;
    if (error instanceof ProviderError) error.details.usage = usage();
    throw error;
  }
}

/** Only what the SDK throws is taken for the provider's failure, not what a reader of the events does. */
async function* eventsOf(endpoint: Endpoint, wire: Wire, body: Uint8Array, request: ModelRequest) {
  const disconnect = new AbortController();
  let source: AsyncIterator<unknown> | undefined;
  try {
    const stream = await wire.send(body, { ...request, signal: AbortSignal.any([request.signal, disconnect.signal]) });
    source = stream[Symbol.asyncIterator]();
    for (let next = await source.next(); !next.done; next = await source.next()) yield next.value;
  } catch (error) {
    throw asProviderError(error, endpoint, request.fastMode);
  } finally {
    if (source) void drain(source, disconnect);
  }
}

/** A connection can be used again only if its response was read to the end, but no reply should wait for that. */
async function drain(source: AsyncIterator<unknown>, disconnect: AbortController) {
  const timer = setTimeout(() => disconnect.abort(), DISCONNECT_AFTER_MS).unref();
  const rest = await source.next().catch(() => undefined);
  clearTimeout(timer);
  if (!rest?.done) disconnect.abort();
}

const IMAGE_LEFT_OUT = "[An image was left out here: this model could not take it.]";

const isBlank = (text: string) => !/\S/.test(text);

const imagesOf = (message: Message): ImagePart[] =>
  message.role === "user"
    ? [...message.results.flatMap((result) => result.images), ...message.parts.filter((part) => part.type === "image")]
    : [];

/** Services refuse blank text. An image that cannot go is replaced by a note, so the model knows what it is missing. */
function sendable(message: Message, maySend: (image: ImagePart) => boolean): Message {
  if (message.role === "assistant") return message;
  const results = message.results.map((result) => {
    const notes = result.images.filter((image) => !maySend(image)).map(() => IMAGE_LEFT_OUT);
    const text = [isBlank(result.text) ? "(no text)" : result.text, ...notes].join("\n");
    return { ...result, text, images: result.images.filter(maySend) };
  });
  const parts = message.parts.flatMap((part): Part[] => {
    if (part.type === "image") return [maySend(part) ? part : textPart(IMAGE_LEFT_OUT)];
    return isBlank(part.text) ? [] : [part];
  });
  return { ...message, results, parts: results.length + parts.length > 0 ? parts : [textPart("(no text)")] };
}

const rank = (effort: Effort) => Effort.options.indexOf(effort);

/** The nearest effort that the model takes, the higher of two as near. Null means that none is to be sent. */
export function effortFor({ efforts, thinking }: Endpoint, asked: Effort | null): Effort | null {
  if (asked === null || thinking === "none") return null;
  if (efforts === null) return asked;
  const distance = (effort: Effort) => Math.abs(rank(effort) - rank(asked));
  return efforts.toSorted((a, b) => distance(a) - distance(b) || rank(b) - rank(a))[0] ?? null;
}

/** Events wrap each token in a few hundred bytes, and the longest replies have 128,000 tokens. */
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** For both SDKs. Retries and timeouts belong to the run, where the user can see them. */
export const CLIENT_OPTIONS = {
  maxRetries: 0,
  timeout: LONGEST_TIMER_MS,
  logLevel: "off",
  fetch: boundedFetch,
} as const;

/** Given in place of a key, since without one the SDKs look for credentials of their own. It is never sent. */
export const NO_KEY = "none";

export const requestHeaders = (apiKey: string | null) => ({
  "content-type": "application/json",
  // It would tell the service of the timeout above, which only means that there is none.
  "x-stainless-timeout": null,
  ...(apiKey === null && { authorization: null }),
});

async function boundedFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  // A redirect would hand the conversation, and any custom header, to a host that nobody chose.
  const response = await fetch(url, { ...init, redirect: "manual", timeout: false });
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_BYTES) throw replyTooLarge();
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}
