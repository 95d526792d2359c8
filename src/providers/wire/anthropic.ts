/** Anthropic Messages: what is sent. */
import { BaseAnthropic, type ClientOptions } from "@anthropic-ai/sdk/client";
import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import { type Block, type Message, type Part, type ToolResult, textPart } from "../../protocol/conversation.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { ModelRequest } from "../model.ts";
import type { Adapter, Target } from "../target.ts";
import { readReply } from "./anthropic-reply.ts";
import { effortFor } from "./effort.ts";
import { exchange } from "./exchange.ts";
import { argumentsObject } from "./json.ts";
import { CLIENT_OPTIONS, NO_KEY, requestHeaders } from "./transport.ts";

type Settings = Omit<MessageCreateParamsStreaming, "messages">;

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

class Client extends BaseAnthropic {
  declare private readonly _options: ClientOptions;

  constructor({ baseUrl, apiKey, isMaker }: Target) {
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

export const adapter: Adapter = (target) => {
  const client = new Client(target);
  // The SDK sends the key as a bearer token. Older gateways look for it in x-api-key.
  const isGateway = URL.parse(target.baseUrl)?.hostname !== "api.anthropic.com";
  const headers = { ...requestHeaders(target.apiKey), "x-api-key": isGateway ? target.apiKey : undefined };

  const stream = exchange(target, {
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
        system: system ? [{ type: "text", text: system, cache_control: CACHE_MARK }] : undefined,
      },
    }),
    encode: (message) => [encodeMessage(message)],
    settings: (request) => settings(target, request),
    send: (body, { signal, fastMode }) => {
      const beta = (fastMode && target.fastModeBeta) || undefined;
      return client.post("/v1/messages", {
        body,
        signal,
        stream: true,
        headers: { ...headers, "anthropic-beta": beta },
      });
    },
    read: readReply,
  });
  return (request) => stream({ ...request, messages: keepCacheInReach(request.messages) });
};

function settings(target: Target, { effort, fastMode, maxOutput, cacheKey }: ModelRequest): Settings {
  return {
    model: target.id,
    max_tokens: maxOutput,
    stream: true,
    ...(target.thinking === "budget" ? budgetThinking(effort, maxOutput) : adaptiveThinking(target, effort)),
    ...(cacheKey !== null && { cache_control: CACHE_MARK }),
    ...(fastMode && { speed: "fast" }),
  };
}

function budgetThinking(effort: Effort | null, maxOutput: number): Partial<Settings> {
  // Thinking spends max_tokens, so half is kept for the answer.
  const budget_tokens = Math.min(THINKING_BUDGETS[effort ?? "none"], maxOutput >> 1);
  return budget_tokens < MIN_THINKING_BUDGET ? {} : { thinking: { type: "enabled", budget_tokens } };
}

function adaptiveThinking(target: Target, asked: Effort | null): Partial<Settings> {
  const effort = effortFor(target, asked);
  if (effort === "none") return { thinking: { type: "disabled" } };
  // Without `display` the newer models send no thinking text, nor their remarks between calls.
  const thinking = { type: "adaptive", display: "summarized" } as const;
  if (effort === null) return target.thinking === "adaptive" ? { thinking } : {};
  return { thinking, output_config: { effort: effort === "minimal" ? "low" : effort } };
}

/** After a step with many calls, the place where the last request ended needs a mark of its own to be found. */
function keepCacheInReach(messages: readonly Message[]): readonly Message[] {
  const [lastEnd, ...step] = messages.slice(-3);
  const sizes = step.map((turn) =>
    turn.role === "user" ? turn.results.length + turn.parts.length : turn.blocks.length,
  );
  if (!lastEnd || sizes.length < 2 || sizes.reduce((a, b) => a + b) <= CACHE_REACH_BLOCKS) return messages;
  const marked = { ...lastEnd, hasCacheMark: true };
  return messages.with(-3, marked);
}

function encodeMessage(message: Message): MessageParam {
  if (message.role === "assistant") return { role: "assistant", content: message.blocks.flatMap(encodeBlock) };
  const content = [...message.results.map(encodeResult), ...message.parts.map(encodePart)];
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
