/** Chat Completions, as compatible servers speak it. A model named `deepseek…` has DeepSeek's rule for reasoning. */
import * as z from "zod";
import {
  joinTexts,
  Rejection,
  type Reply,
  randomId,
  type StreamEvent,
  seenMessage,
  type WireFormat,
} from "./format.ts";
import { DataUrl, errorBody, isFastTier, parseArguments, ToolName } from "./openai-shared.ts";
import type { SeenMessage } from "./script.ts";

const Text = z.object({ type: z.literal("text"), text: z.string() });
const Image = z.object({ type: z.literal("image_url"), image_url: z.object({ url: DataUrl }) });
const Thinking = z.object({ type: z.literal("thinking"), thinking: z.union([z.string(), z.array(Text)]) });
const Part = z.discriminatedUnion("type", [Text, Image]);

const partsOf = <Part extends z.ZodType>(part: Part) =>
  z.preprocess((content) => (typeof content === "string" ? [{ type: "text", text: content }] : content), z.array(part));

const Message = z.discriminatedUnion("role", [
  z.object({ role: z.literal("system"), content: partsOf(Text) }),
  z.object({ role: z.literal("user"), content: partsOf(Part) }),
  z.object({ role: z.literal("tool"), tool_call_id: z.string(), content: partsOf(Text) }),
  z.object({
    role: z.literal("assistant"),
    content: partsOf(z.discriminatedUnion("type", [Text, Thinking])).nullish(),
    reasoning_content: z.string().optional(),
    reasoning: z.string().optional(),
    tool_calls: z
      .array(
        z.object({
          id: z.string().min(1),
          type: z.literal("function"),
          function: z.object({ name: ToolName, arguments: z.string() }),
        }),
      )
      .default([]),
  }),
]);
type Message = z.infer<typeof Message>;

const Tool = z.object({
  type: z.literal("function"),
  function: z.object({ name: ToolName, description: z.string().default(""), parameters: z.looseObject({}) }),
});

const Body = z.object({
  model: z.string(),
  stream: z.literal(true),
  stream_options: z.object({ include_usage: z.boolean() }).optional(),
  tools: z.array(Tool).default([]),
  messages: z.array(Message),
  service_tier: z.string().optional(),
});
type Body = z.infer<typeof Body>;

export const chat: WireFormat = {
  api: "chat",
  path: "/v1/chat/completions",
  read(json) {
    const body = Body.parse(json);
    return {
      model: body.model,
      fastMode: isFastTier(body.service_tier),
      system: textIn(body.messages.flatMap((message) => (message.role === "system" ? message.content : []))),
      tools: body.tools.map(({ function: { name, description, parameters } }) => ({
        name,
        description,
        schema: parameters,
      })),
      messages: body.messages.filter((message) => message.role !== "system").map(see),
      check: () => checkReasoning(body),
      events: (reply) => events(reply, body),
    };
  },
  errorBody,
  overflowBody: (tokens, window) =>
    errorBody(
      400,
      `This model's maximum context length is ${window} tokens. However, your messages resulted in ${tokens} tokens.`,
    ),
  errorEvent: errorBody(500, "The server had an error."),
  frame: (event) => `data: ${JSON.stringify(event)}\n\n`,
  keepAlive: ": keep-alive\n\n",
  trailer: "data: [DONE]\n\n",
};

const textIn = (parts: z.infer<typeof Part | typeof Thinking>[]) =>
  joinTexts(parts.map((part) => (part.type === "text" ? part.text : "")));

function see(message: Exclude<Message, { role: "system" }>): SeenMessage {
  const text = textIn(message.content ?? []);
  switch (message.role) {
    case "user":
      return seenMessage("user", {
        text,
        images: message.content.flatMap((part) => (part.type === "image_url" ? [part.image_url.url] : [])),
      });
    case "tool":
      return seenMessage("tool", { results: [{ callId: message.tool_call_id, text, isError: false }] });
    case "assistant":
      return seenMessage("assistant", {
        text,
        reasoning: message.reasoning_content ?? message.reasoning ?? "",
        calls: message.tool_calls.map(({ id, function: call }) => ({
          callId: id,
          name: call.name,
          args: parseArguments(call.arguments),
        })),
      });
  }
}

function checkReasoning({ model, messages }: Body) {
  if (!model.startsWith("deepseek")) return;
  if (messages.some((message) => message.role === "assistant" && !message.reasoning_content)) {
    throw new Rejection("The `reasoning_content` in the thinking mode must be passed back to the API.");
  }
}

const FINISH_REASONS = { max_tokens: "length", refusal: "content_filter" };

function* events(reply: Reply, { model, stream_options }: Body): Iterable<StreamEvent> {
  const { usage, reasoning, text, calls, chunks } = reply;
  const service_tier = reply.servedFast ? "priority" : "default";
  const head = { id: randomId("chatcmpl"), object: "chat.completion.chunk", model, service_tier };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  });

  yield chunk({ role: "assistant", content: "" });
  for (const reasoning_content of chunks(reasoning)) yield chunk({ reasoning_content });
  for (const content of chunks(text)) yield chunk({ content });
  for (const [index, { id, name, json }] of calls.entries()) {
    yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
    for (const piece of chunks(json)) yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  yield chunk({}, reply.reason ?? (reply.stop ? FINISH_REASONS[reply.stop] : calls.length > 0 ? "tool_calls" : "stop"));

  if (!usage || !stream_options?.include_usage) return;
  yield {
    ...head,
    choices: [],
    usage: {
      prompt_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
      prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      completion_tokens: usage.output,
    },
  };
}
