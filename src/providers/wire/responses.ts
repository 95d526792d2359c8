/** OpenAI Responses: what is sent. Nothing is stored on the server, so every request carries all the items. */
import type {
  FunctionTool,
  ResponseCreateParamsStreaming,
  ResponseInputContent,
  ResponseInputItem,
} from "openai/resources/responses/responses";
import { type Block, type Message, type Part, textPart } from "../../protocol/conversation.ts";
import type { ModelRequest } from "../model.ts";
import type { Adapter, Target } from "../target.ts";
import { dataUrl } from "./content.ts";
import { effortFor } from "./effort.ts";
import { exchange } from "./exchange.ts";
import { argumentsText } from "./json.ts";
import { openAiSender } from "./openai-client.ts";
import { readReply } from "./responses-reply.ts";

export const adapter: Adapter = (target) =>
  exchange(target, {
    layout: ({ system, tools }) => ({
      list: "input",
      fields: {
        tools: tools.length
          ? tools.map(
              // Left to itself, the service makes a schema strict, and the model then fills in every optional argument.
              ({ name, description, schema }): FunctionTool => ({
                type: "function",
                name,
                description,
                parameters: schema,
                strict: false,
              }),
            )
          : undefined,
        instructions: system,
      },
    }),
    encode: encodeMessage,
    settings: (request) => settings(target, request),
    send: openAiSender(target, "/responses"),
    read: readReply,
  });

function settings(target: Target, request: ModelRequest): ResponseCreateParamsStreaming & { model: string } {
  const effort = effortFor(target, request.effort) ?? undefined;
  const reasons = effort !== undefined || (target.thinking !== "none" && target.thinking !== "unknown");
  return {
    model: target.id,
    max_output_tokens: request.maxOutput,
    stream: true,
    store: false,
    prompt_cache_key: request.cacheKey ?? undefined,
    ...(reasons && { reasoning: { effort, summary: "auto" }, include: ["reasoning.encrypted_content"] }),
    ...(request.fastMode && { service_tier: "priority" }),
  };
}

function encodeMessage(message: Message): ResponseInputItem[] {
  if (message.role === "assistant") return message.blocks.flatMap(encodeBlock);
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
function encodeBlock(block: Block): ResponseInputItem[] {
  const { native } = block;
  switch (block.type) {
    case "reasoning":
      return typeof native?.id === "string" ? [{ type: "reasoning", id: native.id, summary: [], ...native }] : [];
    case "call":
      return [
        {
          type: "function_call",
          ...native,
          call_id: block.callId,
          name: block.tool,
          arguments: argumentsText(block.json),
        },
      ];
    case "text": {
      const message = { type: "message", role: "assistant", ...native } as const;
      if (typeof native?.id !== "string") return [{ ...message, content: block.text }];
      const part = { type: "output_text" as const, text: block.text, annotations: [] };
      return [{ ...message, id: native.id, status: "completed", content: [part] }];
    }
  }
}

const encodePart = (part: Part): ResponseInputContent =>
  part.type === "text"
    ? { type: "input_text", text: part.text }
    : { type: "input_image", image_url: dataUrl(part), detail: "auto" };
