/** Chat Completions: first the request, then the reply. It keeps to what the plainest compatible server takes, plus each service's extras. */
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import * as z from "zod";
import { type Block, type Call, callsOf, type Message, type Part, textOf, textPart } from "../protocol/conversation.ts";
import type { Effort, JsonObject } from "../protocol/run-config.ts";
import { type Bill, count, effortFor, exchange, type Incoming, maybeText, type ReadResult } from "./exchange.ts";
import { brokenReply, modelRefusal } from "./failures.ts";
import type { Adapter, Endpoint, ModelRequest, Reply } from "./model.ts";
import { dataUrl, isFastTier, openAiSender, splitPrompt } from "./openai-client.ts";
import { argumentsText } from "./request-body.ts";
import { ThinkTags } from "./think-tags.ts";

export const adapter: Adapter = (endpoint) =>
  exchange(endpoint, {
    layout: ({ system, tools }) => ({
      list: "messages",
      fields: {
        tools: tools.length
          ? tools.map(({ name, description, schema }) => ({
              type: "function",
              function: { name, description, parameters: schema },
            }))
          : undefined,
      },
      opening: [{ role: "system", content: system }],
    }),
    encode: (message) => (message.role === "user" ? encodeUser(message) : [encodeAssistant(endpoint, message.blocks)]),
    settings: (request) => settings(endpoint, request),
    send: openAiSender(endpoint, "/chat/completions"),
    read: readReply,
  });

/** By the built-in provider's name, or by its host under whatever name the config gives it. */
const isService = ({ provider, baseUrl }: Endpoint, name: string, host: string) =>
  provider === name || URL.parse(baseUrl)?.hostname === host;

const isOpenAi = (endpoint: Endpoint) => isService(endpoint, "openai", "api.openai.com");
const isOpenRouter = (endpoint: Endpoint) => isService(endpoint, "openrouter", "openrouter.ai");
const isDeepSeek = (endpoint: Endpoint) => isService(endpoint, "deepseek", "api.deepseek.com");

function settings(endpoint: Endpoint, { effort, fastMode, maxOutput, cacheKey }: ModelRequest) {
  const cachesOnlyWhenAsked = isOpenRouter(endpoint) && endpoint.id.includes("anthropic/");
  return {
    model: endpoint.id,
    [isOpenAi(endpoint) ? "max_completion_tokens" : "max_tokens"]: maxOutput,
    stream: true,
    stream_options: { include_usage: true },
    ...effortSettings(endpoint, effortFor(endpoint, effort)),
    ...(cacheKey !== null && isOpenAi(endpoint) && { prompt_cache_key: cacheKey }),
    ...(cacheKey !== null && cachesOnlyWhenAsked && { cache_control: { type: "ephemeral" } }),
    ...(fastMode && { service_tier: "priority" }),
  };
}

function effortSettings(endpoint: Endpoint, effort: Effort | null) {
  if (effort === null) return {};
  if (isOpenRouter(endpoint)) return { reasoning: { effort } };
  if (isDeepSeek(endpoint) && effort === "none") return { thinking: { type: "disabled" } };
  return { reasoning_effort: effort };
}

function encodeUser({ results, parts }: Message & { role: "user" }): ChatCompletionMessageParam[] {
  const answers = results.map(({ callId, text }) => ({ role: "tool" as const, tool_call_id: callId, content: text }));
  // A tool message holds only text, so its images follow in the user's.
  const images = results.flatMap(({ callId, images }) =>
    images.length > 0 ? [textPart(`From the result of ${callId}:`), ...images] : [],
  );
  const said = [...images, ...parts];
  if (said.length === 0) return answers;
  // Some templates take only a string.
  const content = said.every((part) => part.type === "text") ? textOf(said) : said.map(encodePart);
  return [...answers, { role: "user", content }];
}

const encodePart = (part: Part): ChatCompletionContentPart =>
  part.type === "text" ? { type: "text", text: part.text } : { type: "image_url", image_url: { url: dataUrl(part) } };

function encodeAssistant(endpoint: Endpoint, blocks: readonly Block[]): ChatCompletionAssistantMessageParam {
  const calls = callsOf(blocks).map(({ callId, tool, json }) => ({
    id: callId,
    type: "function" as const,
    function: { name: tool, arguments: argumentsText(json) },
  }));
  return {
    role: "assistant",
    content: textOf(blocks),
    ...echoReasoning(endpoint, blocks),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back in the field that it came in. */
function echoReasoning(endpoint: Endpoint, blocks: readonly Block[]): object {
  const reasoning = blocks.find((block) => block.type === "reasoning");
  const { field, details } = reasoning?.native ?? {};
  // DeepSeek refuses an assistant turn without any, even one that another model made.
  const needsSome = isDeepSeek(endpoint) || endpoint.id.startsWith("deepseek-");
  return {
    ...(needsSome && { reasoning_content: "(not kept)" }),
    ...(typeof field === "string" && { [field]: reasoning?.text }),
    reasoning_details: details,
  };
}

// The reply. Compatible servers differ, so nearly every field may be missing.

const Detail = z.record(z.string(), z.json());
type Detail = z.infer<typeof Detail>;

const CallDelta = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
type CallDelta = z.infer<typeof CallDelta>;

const Delta = z.object({
  content: maybeText,
  refusal: maybeText,
  reasoning_content: maybeText,
  reasoning: maybeText,
  reasoning_details: z.array(Detail).nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});

const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: maybeText })).nullish(),
  service_tier: maybeText,
  usage: z
    .object({
      prompt_tokens: count,
      prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
      prompt_cache_hit_tokens: count,
      completion_tokens: count,
      cost: count.catch(undefined),
    })
    .nullish(),
});

async function readReply({ events, onDelta, bill, endpoint }: Incoming): Promise<ReadResult> {
  const said = { text: "", reasoning: "" };
  const say = (kind: keyof typeof said, text: string) => {
    said[kind] += text;
    onDelta(kind, text);
  };
  const content = new ThinkTags(say);
  const calls = new CallAssembler();
  const details: Detail[] = [];
  let reasoningField: string | undefined;
  let refusal = "";
  let finishReason: string | undefined;

  for await (const event of events) {
    const chunk = Chunk.parse(event);
    charge(bill, chunk);
    const { delta, finish_reason } = chunk.choices?.[0] ?? {};
    finishReason = finish_reason || finishReason;

    const field = delta?.reasoning_content ? "reasoning_content" : "reasoning";
    if (delta?.[field]) {
      reasoningField = field;
      say("reasoning", delta[field]);
    }
    for (const detail of delta?.reasoning_details ?? []) {
      addDetail(details, detail);
      onDelta("progress", "");
    }
    if (delta?.content) content.push(delta.content);
    for (const piece of delta?.tool_calls ?? []) onDelta("progress", calls.add(piece));
    refusal += delta?.refusal ?? "";
  }
  if (!finishReason) return undefined;
  if (refusal) throw modelRefusal(refusal);
  content.end();

  const native: JsonObject = {
    ...(reasoningField && { field: reasoningField }),
    ...(details.length > 0 && { details }),
  };
  const blocks: Block[] = [{ type: "text", text: said.text }, ...calls.all];
  if (said.reasoning || details.length > 0) blocks.unshift({ type: "reasoning", text: said.reasoning, native });
  return { blocks, stop: stopOf(finishReason, endpoint) };
}

/** OpenRouter streams one detail as many pieces, with the signature of the whole in the last. */
function addDetail(details: Detail[], piece: Detail) {
  const last = details.at(-1);
  const field = piece.type === "reasoning.summary" ? "summary" : "text";
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature;
  if (!continues || piece.type === "reasoning.encrypted") details.push(piece);
  else Object.assign(last, piece, { [field]: `${last[field] ?? ""}${piece[field] ?? ""}` });
}

function charge(bill: Bill, { usage, service_tier }: z.infer<typeof Chunk>) {
  if (service_tier) bill.servedFast = isFastTier(service_tier);
  if (!usage) return;
  const cache = usage.prompt_tokens_details ?? { cached_tokens: usage.prompt_cache_hit_tokens };
  bill.tokens = { ...splitPrompt(usage.prompt_tokens, cache), outputTokens: usage.completion_tokens ?? 0 };
  bill.costUsd = usage.cost ?? undefined;
}

function stopOf(finishReason: string, endpoint: Endpoint): Reply["stop"] {
  switch (finishReason) {
    case "length":
    case "model_length":
      return "cut";
    case "content_filter":
      throw modelRefusal("a content filter stopped it");
    case "error":
    case "abort":
    case "insufficient_system_resource":
      throw brokenReply(endpoint, `was stopped by the server (${finishReason})`);
    default:
      // Servers have many words for a normal end, and some say `stop` beside calls.
      return "end";
  }
}

/** Servers leave out `index`, give every call the same one, or send no ids. */
class CallAssembler {
  readonly all: Call[] = [];
  #byIndex = new Map<number, Call>();

  /** Returns the text that it added to the call's arguments. */
  add({ index, id, function: piece }: CallDelta): string {
    let call = typeof index === "number" ? this.#byIndex.get(index) : this.all.at(-1);
    const args = piece?.arguments ?? "";
    const text = typeof args === "string" ? args : JSON.stringify(args);
    if (!call || startsAnother(call, id, piece?.name, text)) {
      call = { type: "call", callId: "", tool: "", json: "" };
      this.all.push(call);
    }
    if (typeof index === "number") this.#byIndex.set(index, call);

    call.callId ||= id ?? "";
    call.tool ||= piece?.name ?? "";
    call.json += text;
    return text;
  }
}

function startsAnother(
  call: Call,
  id: string | null | undefined,
  name: string | null | undefined,
  args: string,
): boolean {
  if (id && call.callId) return id !== call.callId;
  if (!name || !call.tool) return false;
  // Some servers repeat the name with every piece, so the same name is a new call only if it opens new arguments.
  return name !== call.tool || (args.trimStart().startsWith("{") && isJson(call.json));
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
