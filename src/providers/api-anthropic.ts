/** Anthropic Messages: first the request, then the reply. */

import { BaseAnthropic, type ClientOptions } from "@anthropic-ai/sdk/client";
import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import * as z from "zod";
import { type Block, type Message, type Part, type ToolResult, textPart } from "../protocol/conversation.ts";
import type { Effort } from "../protocol/run-config.ts";
import { isAdjusted } from "./adjustments.ts";
import {
  type Bill,
  CLIENT_OPTIONS,
  count,
  exchange,
  type Incoming,
  imagesAsParts,
  maybeText,
  NO_KEY,
  type ReadResult,
  requestHeaders,
  unknownFields,
} from "./exchange.ts";
import { brokenReply, modelRefusal } from "./failures.ts";
import type { Adapter, Endpoint, ModelRequest } from "./model.ts";
import { argumentsObject } from "./request-body.ts";
import { sendWithKey } from "./send-with-key.ts";
import { stopOf } from "./stop-reason.ts";

type RequestSettings = Omit<MessageCreateParamsStreaming, "messages">;

const CACHE_MARK = { type: "ephemeral" } as const;
/** A cache mark finds an earlier entry only about 20 blocks back. */
const CACHE_REACH_BLOCKS = 16;

const MIN_THINKING_BUDGET = 1024;
const THINKING_BUDGETS: Record<Effort, number> = {
  none: 0,
  minimal: MIN_THINKING_BUDGET,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_768,
};

class SdkClient extends BaseAnthropic {
  declare private readonly _options: ClientOptions;

  constructor({ baseUrl, isMaker }: Endpoint, apiKey: string | null) {
    super({
      ...CLIENT_OPTIONS,
      baseURL: baseUrl,
      apiKey: apiKey ?? NO_KEY,
      streamIdleTimeout: null,
      openTelemetry: false,
    });
    // The SDK has just filled these from ANTHROPIC_CUSTOM_HEADERS, and has no option to stop it.
    if (!isMaker) this._options.defaultHeaders = undefined;
  }
}

export const adapter: Adapter = (endpoint) => {
  const isGateway = URL.parse(endpoint.baseUrl)?.hostname !== "api.anthropic.com";

  const cacheMark = () => (isAdjusted(endpoint, "cacheMarks") ? undefined : CACHE_MARK);

  return exchange(endpoint, {
    layout: ({ system, tools }) => ({
      list: "messages",
      fields: {
        tools: tools.length
          ? tools.map(({ name, description, schema }) => ({
              name,
              description,
              input_schema: schema,
              // Otherwise a long argument arrives all at once, and the wait for it looks like a stall.
              eager_input_streaming: !isGateway || undefined,
            }))
          : undefined,
        // Its own mark lets other sessions, and this one after a compaction, reuse the prefix.
        system: system ? [{ type: "text", text: system, cache_control: cacheMark() }] : undefined,
      },
    }),
    arrange: (request) => (cacheMark() ? withCacheMarks(endpoint, request) : request.messages),
    encode: (message) => [encodeMessage(endpoint, message)],
    settings: (request) => settings(endpoint, request),
    send: sendWithKey(endpoint, (apiKey) => {
      const client = new SdkClient(endpoint, apiKey);
      // The SDK sends the key as a bearer token. Older gateways look for it in x-api-key.
      const headers = { ...requestHeaders(apiKey), "x-api-key": isGateway ? apiKey : undefined };
      return (body, { signal, fastMode }) => {
        const betas = [endpoint.headers?.["anthropic-beta"], fastMode && endpoint.fastModeBeta].filter(Boolean);
        return client.post("/v1/messages", {
          body,
          signal,
          stream: true,
          headers: { ...headers, ...endpoint.headers, "anthropic-beta": betas.join(",") || undefined },
        });
      };
    }),
    read: readReply,
  });
};

function settings(endpoint: Endpoint, { effort, fastMode, maxOutput, cacheKey }: ModelRequest): RequestSettings {
  return {
    model: endpoint.id,
    max_tokens: maxOutput,
    stream: true,
    ...(endpoint.thinking === "budget" ? budgetThinking(effort, maxOutput) : adaptiveThinking(endpoint, effort)),
    ...(cacheKey !== null && { cache_control: CACHE_MARK }),
    ...(fastMode && { speed: "fast" }),
  };
}

function budgetThinking(effort: Effort | null, maxOutput: number): Partial<RequestSettings> {
  // Thinking spends max_tokens, so half is kept for the answer.
  const budget_tokens = Math.min(THINKING_BUDGETS[effort ?? "none"], maxOutput >> 1);
  return budget_tokens < MIN_THINKING_BUDGET ? {} : { thinking: { type: "enabled", budget_tokens } };
}

function adaptiveThinking(endpoint: Endpoint, effort: Effort | null): Partial<RequestSettings> {
  if (effort === "none") return { thinking: { type: "disabled" } };
  // Without `display` the newer models send no thinking text, nor their remarks between calls.
  const thinking = { type: "adaptive", display: "summarized" } as const;
  if (effort === null) return endpoint.thinking === "adaptive" ? { thinking } : {};
  return { thinking, output_config: { effort: effort === "minimal" ? "low" : effort } };
}

function withCacheMarks(endpoint: Endpoint, { messages, cacheKey }: ModelRequest): readonly Message[] {
  const places: number[] = [];
  const blocks = messages
    .slice(-2)
    .reduce(
      (sum, turn) => sum + (turn.role === "user" ? turn.results.length + turn.parts.length : turn.blocks.length),
      0,
    );
  // After a step with many calls, the place where the last request ended needs a mark of its own to be found.
  if (blocks > CACHE_REACH_BLOCKS) places.push(messages.length - 3);
  if (cacheKey !== null && isAdjusted(endpoint, "topLevelCacheMark")) places.push(messages.length - 1);
  return messages.map((message, place) => (places.includes(place) ? { ...message, hasCacheMark: true } : message));
}

function encodeMessage(endpoint: Endpoint, message: Message): MessageParam {
  if (message.role === "assistant") {
    const extraOf = ({ native }: Block): object => (isAdjusted(endpoint, "unknownFields") ? {} : Object(native?.extra));
    const content = message.blocks.flatMap((block) => encodeBlock(block).map((own) => ({ ...extraOf(block), ...own })));
    return { role: "assistant", content };
  }
  // A failed result may hold only text, so its images follow the results.
  const results = message.results.map((result) => (result.isError ? { ...result, images: [] } : result));
  const parts = [...imagesAsParts(message.results.filter((result) => result.isError)), ...message.parts];
  const content = [...results.map(encodeResult), ...parts.map(encodePart)];
  const last = content.at(-1);
  if (last && "hasCacheMark" in message) last.cache_control = CACHE_MARK;
  return { role: "user", content };
}

function encodeBlock(block: Block): ContentBlockParam[] {
  switch (block.type) {
    case "text":
      return [encodePart(block)];
    case "call":
      return [{ type: "tool_use", id: block.callId, name: block.tool, input: argumentsObject(block.json) }];
    case "reasoning": {
      const { signature, redacted } = block.native ?? {};
      if (typeof redacted === "string") return [{ type: "redacted_thinking", data: redacted }];
      return typeof signature === "string" ? [{ type: "thinking", thinking: block.text, signature }] : [];
    }
  }
}

const encodeResult = ({ callId, text, images, isError }: ToolResult): ContentBlockParam & { type: "tool_result" } => ({
  type: "tool_result",
  tool_use_id: callId,
  content: images.length > 0 ? [textPart(text), ...images].map(encodePart) : text,
  ...(isError && { is_error: true }),
});

const encodePart = (part: Part): TextBlockParam | ImageBlockParam =>
  part.type === "text"
    ? { type: "text", text: part.text }
    : { type: "image", source: { type: "base64", media_type: part.mediaType, data: part.data } };

// The reply. Events and blocks of a kind not named here are passed over.

const Counts = z
  .object({
    input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    output_tokens: count,
    speed: maybeText,
  })
  .nullish();

const Event = z.object({ type: z.string() });
const MessageStart = z.object({ message: z.object({ usage: Counts }) });
const BlockStart = z.object({
  index: z.number(),
  content_block: z.looseObject({
    type: z.string(),
    text: maybeText,
    thinking: maybeText,
    signature: maybeText,
    data: maybeText,
    id: maybeText,
    name: maybeText,
    input: z.unknown().optional(),
  }),
});
const BlockDelta = z.object({
  index: z.number(),
  delta: z.object({ text: maybeText, thinking: maybeText, signature: maybeText, partial_json: maybeText }),
});
const BlockStop = z.object({ index: z.number() });
const StopReason = z.object({
  stop_reason: maybeText,
  stop_details: z.object({ category: maybeText, explanation: maybeText }).nullish(),
});
const MessageDelta = z.object({ delta: StopReason, usage: Counts });

async function readReply({ events, onDelta, bill, endpoint }: Incoming): Promise<ReadResult> {
  const blocks = new Map<number, Block>();
  let ending: z.infer<typeof StopReason> = {};
  let inputAtStart: unknown;
  for await (const event of events) {
    switch (Event.parse(event).type) {
      case "message_start":
        charge(bill, MessageStart.parse(event).message.usage);
        break;
      case "content_block_start": {
        const { index, content_block } = BlockStart.parse(event);
        const block = openBlock(content_block);
        const { type, text, thinking, signature, data, id, name, input, ...rest } = content_block;
        const extra = unknownFields(rest);
        if (block && Object.keys(extra).length > 0) block.native = { ...block.native, extra };
        if (block) blocks.set(index, block);
        inputAtStart = input;
        extend(block, content_block, onDelta);
        break;
      }
      case "content_block_delta": {
        const { index, delta } = BlockDelta.parse(event);
        extend(blocks.get(index), delta, onDelta);
        break;
      }
      case "content_block_stop": {
        // Some gateways give a call's arguments whole as the block opens, and no deltas.
        const block = blocks.get(BlockStop.parse(event).index);
        if (block?.type === "call") block.json ||= JSON.stringify(inputAtStart ?? {});
        break;
      }
      case "message_delta": {
        const { delta, usage } = MessageDelta.parse(event);
        if (delta.stop_reason) ending = delta;
        charge(bill, usage);
        break;
      }
      case "message_stop":
        return finish([...blocks.values()], ending, endpoint);
    }
  }
  return undefined;
}

function openBlock({ type, data, id, name }: z.infer<typeof BlockStart>["content_block"]): Block | undefined {
  if (type === "text") return { type: "text", text: "" };
  if (type === "thinking") return { type: "reasoning", text: "" };
  if (type === "redacted_thinking") return { type: "reasoning", text: "", native: { redacted: data ?? "" } };
  return type === "tool_use" ? { type: "call", callId: id ?? "", tool: name ?? "", json: "" } : undefined;
}

function extend(block: Block | undefined, delta: z.infer<typeof BlockDelta>["delta"], onDelta: Incoming["onDelta"]) {
  if (!block) return;
  const piece = delta.text ?? delta.thinking ?? delta.partial_json ?? "";
  if (block.type === "call") block.json += piece;
  else block.text += piece;
  if (delta.signature)
    block.native = { ...block.native, signature: `${block.native?.signature ?? ""}${delta.signature}` };
  onDelta(block.type === "call" ? "progress" : block.type, piece);
}

/** Each count is a running total, and one that is left out stands as it was. */
function charge(bill: Bill, counts: z.infer<typeof Counts>) {
  if (!counts) return;
  bill.tokens = {
    inputTokens: counts.input_tokens ?? bill.tokens?.inputTokens ?? 0,
    cacheReadTokens: counts.cache_read_input_tokens ?? bill.tokens?.cacheReadTokens ?? 0,
    cacheWriteTokens: counts.cache_creation_input_tokens ?? bill.tokens?.cacheWriteTokens ?? 0,
    outputTokens: counts.output_tokens ?? bill.tokens?.outputTokens ?? 0,
  };
  if (counts.speed) bill.servedFast = counts.speed === "fast";
}

function finish(
  blocks: Block[],
  { stop_reason, stop_details }: z.infer<typeof StopReason>,
  endpoint: Endpoint,
): ReadResult {
  if (!stop_reason) throw brokenReply(endpoint, "did not say why it stopped");
  if (stop_reason === "refusal") throw modelRefusal(stop_details?.explanation ?? stop_details?.category);
  return { blocks, stop: stopOf([stop_reason], blocks, endpoint) };
}
