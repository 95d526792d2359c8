/** OpenAI Responses: first the request, then the reply. Nothing is stored on the server, so every request carries all the items. */

import type {
  FunctionTool,
  ResponseCreateParamsStreaming,
  ResponseInputContent,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import * as z from "zod";
import { type Block, type Message, type Part, type Prefix, textPart } from "../protocol/conversation.ts";
import type { JsonObject } from "../protocol/run-config.ts";
import { isAdjusted } from "./adjustments.ts";
import { inNamespace, NAMESPACE } from "./chatgpt-api.ts";
import { type Bill, count, exchange, type Incoming, maybeText, type ReadResult, unknownFields } from "./exchange.ts";
import { modelRefusal, serviceFailure } from "./failures.ts";
import type { Adapter, Endpoint, ModelRequest } from "./model.ts";
import { dataUrl, isFastTier, openAiSender, splitPrompt } from "./openai-client.ts";
import { argumentsText } from "./request-body.ts";
import { stopOf } from "./stop-reason.ts";

export const adapter: Adapter = (endpoint) =>
  exchange(endpoint, {
    layout: ({ system, tools }) => ({
      list: "input",
      fields: {
        tools: tools.length ? encodeTools(endpoint, tools) : undefined,
        instructions: system,
      },
    }),
    encode: (message) => encodeMessage(endpoint, message),
    settings: (request) => settings(endpoint, request),
    send: openAiSender(endpoint, "/responses"),
    read: readReply,
  });

function encodeTools({ isPlan }: Endpoint, tools: Prefix["tools"]) {
  // Left to itself, the service makes a schema strict, and the model then fills in every optional argument.
  const functions = tools.map(
    ({ name, description, schema }): FunctionTool => ({
      type: "function",
      name,
      description,
      parameters: schema,
      strict: false,
    }),
  );
  return isPlan ? inNamespace(functions) : functions;
}

function settings(endpoint: Endpoint, request: ModelRequest): ResponseCreateParamsStreaming & { model: string } {
  const effort = request.effort ?? undefined;
  const reasons = effort !== undefined || (endpoint.thinking !== "none" && endpoint.thinking !== "unknown");
  return {
    model: endpoint.id,
    max_output_tokens: endpoint.isPlan ? undefined : request.maxOutput,
    stream: true,
    store: false,
    ...endpoint.sampling,
    prompt_cache_key: request.cacheKey ?? undefined,
    ...(reasons && { reasoning: { effort, summary: "auto" }, include: ["reasoning.encrypted_content"] }),
    ...(request.fastMode && { service_tier: "priority" }),
  };
}

function encodeMessage(endpoint: Endpoint, message: Message): ResponseInputItem[] {
  if (message.role === "assistant") return message.blocks.flatMap((block) => encodeBlock(endpoint, block));
  const outputs = message.results.map(
    ({ callId, text, images }): ResponseInputItem => ({
      type: "function_call_output",
      call_id: callId,
      output: images.length > 0 ? [textPart(text), ...images].map(encodePart) : text,
    }),
  );
  if (message.parts.length === 0) return outputs;
  return [...outputs, { type: "message", role: "user", content: message.parts.map(encodePart) }];
}

/** `native` holds the fields of the item as it came, less those that the block itself has. */
function encodeBlock(endpoint: Endpoint, block: Block): ResponseInputItem[] {
  const { extra, ...known } = block.native ?? {};
  const native: JsonObject = { ...(!isAdjusted(endpoint, "unknownFields") && Object(extra)), ...known };
  switch (block.type) {
    case "reasoning":
      return typeof native.id === "string" ? [{ type: "reasoning", id: native.id, summary: [], ...native }] : [];
    case "call":
      return [
        {
          type: "function_call",
          ...native,
          ...(endpoint.isPlan && { namespace: NAMESPACE }),
          call_id: block.callId,
          name: block.tool,
          arguments: argumentsText(block.json),
        },
      ];
    case "text": {
      const message = { type: "message", role: "assistant", ...native } as const;
      if (typeof native.id !== "string") return [{ ...message, content: block.text }];
      const part = { type: "output_text" as const, text: block.text, annotations: [] };
      return [{ ...message, id: native.id, status: "completed", content: [part] }];
    }
  }
}

const encodePart = (part: Part): ResponseInputContent =>
  part.type === "text"
    ? { type: "input_text", text: part.text }
    : { type: "input_image", image_url: dataUrl(part), detail: "auto" };

// The reply. Deltas are only shown; the reply is made of the finished items.

const Parts = z.array(z.object({ type: z.string(), text: maybeText, refusal: maybeText })).nullish();

const Item = z.looseObject({
  type: z.string(),
  id: maybeText,
  phase: maybeText,
  content: Parts,
  summary: Parts,
  encrypted_content: maybeText,
  call_id: maybeText,
  name: maybeText,
  arguments: maybeText,
});
type Item = z.infer<typeof Item>;

const ResponseBody = z.object({
  status: maybeText,
  output: z.array(Item).nullish(),
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: maybeText }).nullish(),
  service_tier: maybeText,
  usage: z
    .object({
      input_tokens: count,
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
      output_tokens: count,
    })
    .nullish(),
});
type ResponseBody = z.infer<typeof ResponseBody>;

const Event = z.object({ type: z.string() });
const Delta = z.object({ delta: z.string() });
const SummaryPart = z.object({ summary_index: z.number().optional() });
const ItemDone = z.object({ item: Item });
const Ended = z.object({ response: ResponseBody });

async function readReply({ events, onDelta, bill, endpoint, request }: Incoming): Promise<ReadResult> {
  const { fastMode, maxOutput } = request;
  const items: Item[] = [];
  for await (const event of events) {
    const { type } = Event.parse(event);
    switch (type) {
      case "response.output_text.delta":
        onDelta("text", Delta.parse(event).delta);
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        onDelta("reasoning", Delta.parse(event).delta);
        break;
      case "response.reasoning_summary_part.added":
        if (SummaryPart.parse(event).summary_index) onDelta("reasoning", "\n\n");
        break;
      case "response.function_call_arguments.delta":
      case "response.refusal.delta":
        onDelta("progress", Delta.parse(event).delta);
        break;
      case "response.output_item.added":
        onDelta("progress", "");
        break;
      case "response.output_item.done":
        items.push(ItemDone.parse(event).item);
        break;
      case "error":
        throw serviceFailure({ error: event }, endpoint, fastMode);
      case "response.completed":
      case "response.incomplete":
      case "response.failed": {
        const { response } = Ended.parse(event);
        charge(bill, response);
        if (type === "response.failed" || response.error)
          throw serviceFailure({ error: response.error ?? "It failed." }, endpoint, fastMode);
        // An item that was cut short may be found only in the last event.
        const output = response.output && response.output.length > items.length ? response.output : items;
        const blocks = blocksOf(output);
        const status = type === "response.completed" ? response.status || "completed" : "incomplete";
        const stop = stopOf([response.incomplete_details?.reason || status], blocks, endpoint);
        // llama.cpp calls a reply completed even when it ran into the limit.
        return { blocks, stop: response.usage?.output_tokens === maxOutput ? "cut" : stop };
      }
    }
  }
  return undefined;
}

function charge(bill: Bill, { usage, service_tier }: ResponseBody) {
  bill.servedFast = isFastTier(service_tier);
  if (!usage) return;
  bill.tokens = {
    ...splitPrompt(usage.input_tokens, usage.input_tokens_details),
    outputTokens: usage.output_tokens ?? 0,
  };
}

function blocksOf(items: Item[]): Block[] {
  const refusal = items.flatMap((item) => item.content ?? []).find((part) => part.type === "refusal");
  if (refusal) throw modelRefusal(refusal.refusal);
  // Reasoning without its ciphertext cannot be replayed, and the ids of the items after it would refer to it.
  const keepIds = items.every((item) => item.type !== "reasoning" || item.encrypted_content);

  return items.flatMap((item): Block[] => {
    const {
      type,
      id,
      phase,
      content,
      summary,
      encrypted_content,
      call_id,
      name,
      arguments: json,
      role,
      status,
      ...rest
    } = item;
    const extra = unknownFields(rest);
    const native = {
      ...(keepIds && id && { id }),
      ...(phase && { phase }),
      ...(Object.keys(extra).length > 0 && { extra }),
    };
    if (type === "message") return [{ type: "text", text: textsOf(content).join(""), native }];
    if (type === "function_call") {
      return [{ type: "call", callId: call_id ?? "", tool: name ?? "", json: json ?? "", native }];
    }
    if (type !== "reasoning") return [];
    const text = [...textsOf(summary), ...textsOf(content)].join("\n\n");
    if (!encrypted_content) return [{ type: "reasoning", text }];
    const parts = textsOf(summary).map((text) => ({ type: "summary_text", text }));
    return [{ type: "reasoning", text, native: { ...native, summary: parts, encrypted_content } }];
  });
}

const textsOf = (parts: z.infer<typeof Parts>) => (parts ?? []).map((part) => part.text ?? "");
