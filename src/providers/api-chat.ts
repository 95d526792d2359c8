/** A Chat Completions request. It keeps to what the plainest compatible server takes, plus each service's extras. */
import type { ChatCompletionContentPart } from "openai/resources/chat/completions";
import { type Block, callsOf, type Message, type Part, textOf, textPart } from "../protocol/conversation.ts";
import type { Effort } from "../protocol/run-config.ts";
import { isAdjusted, isDeepSeek, isOpenAi, isOpenRouter } from "./adjustments.ts";
import { readReply } from "./api-chat-reply.ts";
import { exchange, imagesAsParts } from "./exchange.ts";
import type { Adapter, Endpoint, ModelRequest } from "./model.ts";
import { dataUrl, openAiSender } from "./openai-client.ts";
import { argumentsText } from "./request-body.ts";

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
    encode: (message) =>
      message.role === "user" ? encodeUser(endpoint, message) : [encodeAssistant(endpoint, message.blocks)],
    settings: (request) => settings(endpoint, request),
    send: openAiSender(endpoint, "/chat/completions"),
    read: readReply,
  });

function settings(endpoint: Endpoint, { effort, fastMode, maxOutput, cacheKey }: ModelRequest) {
  const cachesOnlyWhenAsked = isOpenRouter(endpoint) && endpoint.id.includes("anthropic/");
  const hasNewerName = isAdjusted(endpoint, "maxCompletionTokens") && !isAdjusted(endpoint, "maxTokens");
  return {
    model: endpoint.id,
    [hasNewerName ? "max_completion_tokens" : "max_tokens"]: maxOutput,
    stream: true,
    stream_options: { include_usage: true },
    ...effortSettings(endpoint, effort),
    ...endpoint.sampling,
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

function encodeUser(endpoint: Endpoint, message: Message & { role: "user" }): object[] {
  const results = message.results.map((result) => ({ ...result, callId: sentId(endpoint, result.callId) }));
  const answers = results.map(({ callId, text }) => ({ role: "tool", tool_call_id: callId, content: text }));
  // A tool message holds only text.
  const said = [...imagesAsParts(results), ...message.parts];
  if (said.length === 0) return answers;
  // Some templates take only a string.
  const content = said.every((part) => part.type === "text") ? textOf(said) : said.map(encodePart);
  return [...answers, { role: "user", content }];
}

/** The short form is a hash, so a call and its result agree, and so does every later request. */
function sentId(endpoint: Endpoint, callId: string): string {
  if (/^[a-z\d]{9}$/i.test(callId) || !isAdjusted(endpoint, "shortCallIds")) return callId;
  return Bun.hash(callId).toString(36).padStart(9, "0").slice(-9);
}

const encodePart = (part: Part): ChatCompletionContentPart =>
  part.type === "text" ? { type: "text", text: part.text } : { type: "image_url", image_url: { url: dataUrl(part) } };

/** Gemini takes this in place of a signature that was dropped, or that another model's call never had. */
const STAND_IN_SIGNATURE = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

function encodeAssistant(endpoint: Endpoint, blocks: readonly Block[]): object {
  const extraOf = (block?: Block): object =>
    isAdjusted(endpoint, "unknownFields") ? {} : Object(block?.native?.extra);
  const calls = callsOf(blocks).map((call, place) => ({
    // Only the first call of a reply is signed.
    ...(place === 0 && isAdjusted(endpoint, "standInSignature") && STAND_IN_SIGNATURE),
    ...extraOf(call),
    id: sentId(endpoint, call.callId),
    type: "function",
    function: { name: call.tool, arguments: argumentsText(call.json) },
  }));
  const reasoning = blocks.find((block) => block.type === "reasoning");
  const text = calls.length > 0 && isAdjusted(endpoint, "textBesideCalls") ? "" : textOf(blocks);
  return {
    ...extraOf(reasoning),
    role: "assistant",
    content: text,
    ...(!isAdjusted(endpoint, "reasoningEcho") && echoReasoning(endpoint, reasoning, text)),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back where it came: in a field of its own, or as the first part of the content. */
function echoReasoning(
  endpoint: Endpoint,
  reasoning: (Block & { type: "reasoning" }) | undefined,
  text: string,
): object {
  const { field, part, details } = reasoning?.native ?? {};
  const thinking = part === "list" ? [{ type: "text", text: reasoning?.text }] : reasoning?.text;
  return {
    ...(isAdjusted(endpoint, "standInReasoning") && { reasoning_content: "(not kept)" }),
    ...(typeof field === "string" && { [field]: reasoning?.text }),
    ...(typeof part === "string" && { content: [{ type: "thinking", thinking }, ...(text ? [textPart(text)] : [])] }),
    reasoning_details: details,
  };
}
