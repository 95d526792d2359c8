/** Chat Completions: what is sent. It keeps to what the plainest compatible server takes, plus each service's extras. */
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { type Block, callsOf, type Message, type Part, textOf, textPart } from "../../protocol/conversation.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { ModelRequest } from "../model.ts";
import type { Adapter, Target } from "../target.ts";
import { readReply } from "./chat-reply.ts";
import { dataUrl } from "./content.ts";
import { effortFor } from "./effort.ts";
import { exchange } from "./exchange.ts";
import { argumentsText } from "./json.ts";
import { openAiSender } from "./openai-client.ts";

export const adapter: Adapter = (target) =>
  exchange(target, {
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
    encode: (message) => (message.role === "user" ? encodeUser(message) : [encodeAssistant(target, message.blocks)]),
    settings: (request) => settings(target, request),
    send: openAiSender(target, "/chat/completions"),
    read: readReply,
  });

/** By the built-in provider's name, or by its host under whatever name the config gives it. */
const isService = ({ provider, baseUrl }: Target, name: string, host: string) =>
  provider === name || URL.parse(baseUrl)?.hostname === host;

const isOpenAi = (target: Target) => isService(target, "openai", "api.openai.com");
const isOpenRouter = (target: Target) => isService(target, "openrouter", "openrouter.ai");
const isDeepSeek = (target: Target) => isService(target, "deepseek", "api.deepseek.com");

function settings(target: Target, { effort, fastMode, maxOutput, cacheKey }: ModelRequest) {
  const cachesOnlyWhenAsked = isOpenRouter(target) && target.id.includes("anthropic/");
  return {
    model: target.id,
    [isOpenAi(target) ? "max_completion_tokens" : "max_tokens"]: maxOutput,
    stream: true,
    stream_options: { include_usage: true },
    ...effortSettings(target, effortFor(target, effort)),
    ...(cacheKey !== null && isOpenAi(target) && { prompt_cache_key: cacheKey }),
    ...(cacheKey !== null && cachesOnlyWhenAsked && { cache_control: { type: "ephemeral" } }),
    ...(fastMode && { service_tier: "priority" }),
  };
}

function effortSettings(target: Target, effort: Effort | null) {
  if (effort === null) return {};
  if (isOpenRouter(target)) return { reasoning: { effort } };
  if (isDeepSeek(target) && effort === "none") return { thinking: { type: "disabled" } };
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

function encodeAssistant(target: Target, blocks: readonly Block[]): ChatCompletionAssistantMessageParam {
  const calls = callsOf(blocks).map(({ callId, tool, json }) => ({
    id: callId,
    type: "function" as const,
    function: { name: tool, arguments: argumentsText(json) },
  }));
  return {
    role: "assistant",
    content: textOf(blocks),
    ...echoReasoning(target, blocks),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back in the field that it came in. */
function echoReasoning(target: Target, blocks: readonly Block[]): object {
  const reasoning = blocks.find((block) => block.type === "reasoning");
  const { field, details } = reasoning?.native ?? {};
  // DeepSeek refuses an assistant turn without any, even one that another model made.
  const needsSome = isDeepSeek(target) || target.id.startsWith("deepseek-");
  return {
    ...(needsSome && { reasoning_content: "(not kept)" }),
    ...(typeof field === "string" && { [field]: reasoning?.text }),
    reasoning_details: details,
  };
}
