/** One request and its reply. Each wire format supplies the encoding and the reading; the rest is the same for all. */

import * as z from "zod";
import { directIfLoopback } from "../lib/network.ts";
import {
  type ImagePart,
  type Message,
  type Part,
  type Prefix,
  type ToolResult,
  textPart,
} from "../protocol/conversation.ts";
import type { JsonObject } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";
import { ADJUSTMENTS, adjustRequest, isAdjusted, plainSchema, withoutRefusedSettings } from "./adjustments.ts";
import { asProviderError, brokenReply, replyTooLarge } from "./failures.ts";
import {
  type Endpoint,
  type Model,
  type ModelRequest,
  ProviderError,
  type Reply,
  type RequestRejection,
} from "./model.ts";
import { type Layout, RequestBody, withExtraBody } from "./request-body.ts";

/** Several times what 128,000 tokens come to. */
const MAX_REPLY_CHARS = 4_000_000;
const DISCONNECT_AFTER_MS = 1000;
/** A service may name only one refused part at a time. */
const MAX_RESENDS = 8;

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

/** Of the fields that xagent does not know, those that hold something. They go back to the service as they came. */
export function unknownFields(fields: Record<string, unknown>): JsonObject {
  const isEmpty = (value: unknown) =>
    value === "" || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as JsonObject;
}

/** What differs between the APIs. */
interface Wire {
  layout(prefix: Prefix): Layout;
  /** For what depends on a message's place in the request. */
  arrange?(request: ModelRequest): readonly Message[];
  encode(message: Message): object[];
  settings(request: ModelRequest): { model: string };
  send: Send;
  read(incoming: Incoming): Promise<ReadResult>;
}

/** Sends the request. If the service refuses an optional part of it, sends it again with that part changed. */
export function exchange(endpoint: Endpoint, wire: Wire): Model["stream"] {
  const { memory, window } = endpoint;
  let bodies = new WeakMap<Prefix, RequestBody>();
  const refusedImages = new Set<number | bigint>();
  const maySend = (image: ImagePart) => endpoint.takesImages !== false && !refusedImages.has(Bun.hash(image.data));

  async function stream(request: ModelRequest): Promise<Reply> {
    window.announceGuess(request.onNotice);
    const tried: Tried = { useless: new Set() };
    for (let resends = 0; ; resends++) {
      // Held by this request alone until it ends, since another would write over its bytes.
      const [pool, body] = [bodies, bodies.get(request.prefix) ?? newBody(request.prefix)];
      pool.delete(request.prefix);
      const sent = encode(body, request);
      try {
        const reply = await sendAndRead(endpoint, wire, sent, adjustRequest(endpoint, request));
        memory.save();
        return reply;
      } catch (error) {
        const rejection = error instanceof ProviderError && error.details.rejection;
        if (!rejection || resends === MAX_RESENDS) throw error;
        if (!adjust(rejection, request, sent, tried)) throw error;
        bodies = new WeakMap();
      } finally {
        pool.set(request.prefix, body);
      }
    }
  }

  function newBody({ system, tools }: Prefix) {
    const isPlain = isAdjusted(endpoint, "schemaKeywords");
    const sent = isPlain ? tools.map((tool) => ({ ...tool, schema: plainSchema(tool.schema) })) : tools;
    const turnsOf = isAdjusted(endpoint, "alternatingRoles") ? alternating : (message: Message) => [message];
    const encodeMessage = (message: Message) => turnsOf(sendable(message, maySend)).flatMap(wire.encode);
    return new RequestBody(wire.layout({ system, tools: sent }), encodeMessage);
  }

  function encode(body: RequestBody, request: ModelRequest) {
    const settings = withoutRefusedSettings(endpoint, wire.settings(adjustRequest(endpoint, request)));
    return body.bytes(wire.arrange?.(request) ?? request.messages, withExtraBody(settings, endpoint.body));
  }

  /** False if there is nothing left to change. */
  function adjust(rejection: RequestRejection, request: ModelRequest, sent: Uint8Array, tried: Tried): boolean {
    // The same answer again shows that the last change was not what the service meant.
    if (tried.last?.said === rejection.said) {
      tried.last.undo();
      tried.useless.add(tried.last.name);
    }
    tried.last = undefined;
    const { contextWindow, isPerMinute } = rejection;
    if (contextWindow) window.correct(contextWindow, isPerMinute ? "an hour" : "a week", request.onNotice);
    if (rejection.isAboutImage && dropImages(rejection, request)) return true;

    for (const [name, row] of Object.entries(ADJUSTMENTS)) {
      const found = !tried.useless.has(name) && row.sign.exec(rejection.body);
      const value = found && (row.value ? row.value(found, rejection, request) : true);
      if (!value) continue;
      const { lifetime = "a week", change } = row;
      const [isNew, before] = [memory.get(name) === undefined, hashOf(request)];
      const undo = memory.set(name, value, lifetime);
      // Another request on this model may have made the same change while this one was on its way.
      if (hashOf(request) === (isNew ? before : Bun.hash(sent))) {
        undo();
        continue;
      }
      const how = typeof change === "string" ? change : change(value);
      if (isNew)
        request.onNotice("request_adjusted", `${rejection.said} For ${lifetime}, xagent ${how} on this model.`);
      tried.last = { name, said: rejection.said, undo };
      return true;
    }
    return false;
  }

  const hashOf = (request: ModelRequest) => Bun.hash(encode(newBody(request.prefix), request));

  /** An image stays in the history, so every later request would fail too. One bad image says nothing of the next. */
  function dropImages({ said }: RequestRejection, request: ModelRequest): boolean {
    const images = request.messages.flatMap(imagesOf).filter(maySend);
    for (const image of images) refusedImages.add(Bun.hash(image.data));
    if (images.length > 0) request.onNotice("images_dropped", `Going on without the images. ${said}`);
    return images.length > 0;
  }

  return stream;
}

/** The adjustments that one request has been sent with. */
interface Tried {
  last?: { name: string; said: string; undo(): void } | undefined;
  useless: Set<string>;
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
    if (!(error instanceof ProviderError)) throw error;
    error.details.usage = usage();
    // The request was taken. To send it again from here would show this text twice.
    if (chars > 0) delete error.details.rejection;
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

/** For results that cannot hold their images, which then follow them in the user's turn. */
export const imagesAsParts = (results: readonly ToolResult[]): Part[] =>
  results.flatMap(({ callId, images }) =>
    images.length > 0 ? [textPart(`From the result of ${callId}:`), ...images] : [],
  );

/** For servers and chat templates that take no user message straight after a tool result. */
function alternating(message: Message): Message[] {
  if (message.role === "assistant" || message.results.length === 0) return [message];
  const parts = [...imagesAsParts(message.results), ...message.parts];
  if (parts.length === 0) return [message];
  return [
    { role: "user", results: message.results.map((result) => ({ ...result, images: [] })), parts: [] },
    { role: "assistant", blocks: [textPart("I have the results.")] },
    { ...message, results: [], parts },
  ];
}

/** Services refuse blank text. An image that cannot go is replaced by a note, so the model knows what it is missing. */
function sendable(message: Message, maySend: (image: ImagePart) => boolean): Message {
  if (message.role === "assistant") {
    // Anthropic and OpenAI refuse reasoning that nothing follows.
    const end = message.blocks.findLastIndex((block) => block.type !== "reasoning") + 1;
    return { ...message, blocks: message.blocks.slice(0, end) };
  }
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
  const direct = directIfLoopback(url instanceof Request ? url.url : url);
  // A redirect would hand the conversation, and any custom header, to a host that nobody chose.
  const response = await fetch(url, { ...init, ...direct, redirect: "manual", timeout: false });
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
