/** Anthropic Messages. */
import * as z from "zod";
import {
  digest,
  joinTexts,
  namedFrame,
  Rejection,
  type Reply,
  randomId,
  type StreamEvent,
  seenMessage,
  type WireFormat,
} from "./format.ts";
import type { SeenMessage } from "./script.ts";

// Parsing drops `cache_control` and turns a string into its one block, so neither counts as a change to the history.
const blocksOf = <Block extends z.ZodType>(block: Block) =>
  z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
    z.array(block),
  );

const Text = z.object({ type: z.literal("text"), text: z.string() });
const Image = z.object({
  type: z.literal("image"),
  source: z.object({
    type: z.literal("base64"),
    media_type: z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]),
    data: z.string().min(1),
  }),
});
const Block = z.discriminatedUnion("type", [
  Text,
  Image,
  z.object({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: blocksOf(z.discriminatedUnion("type", [Text, Image])).default([]),
    is_error: z.boolean().default(false),
  }),
]);
type Block = z.infer<typeof Block>;

const NotAllowed = z.never().optional();

const Body = z.object({
  model: z.string(),
  max_tokens: z.int().min(1),
  stream: z.literal(true),
  system: blocksOf(Text).default([]),
  tools: z
    .array(
      z.object({
        name: z.string(),
        description: z.string().default(""),
        input_schema: z.looseObject({
          type: z.literal("object"),
          oneOf: NotAllowed,
          anyOf: NotAllowed,
          allOf: NotAllowed,
        }),
      }),
    )
    .default([]),
  messages: z.array(z.object({ role: z.enum(["user", "assistant"]), content: blocksOf(Block) })),
  thinking: z.object({ type: z.string(), budget_tokens: z.int().min(1024).optional() }).optional(),
  speed: z.enum(["fast", "standard"]).optional(),
  temperature: NotAllowed,
  top_p: NotAllowed,
  top_k: NotAllowed,
});
type Body = z.infer<typeof Body>;

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const errorBody = (status: number, message: string) => ({
  type: "error",
  error: { type: ERROR_TYPES[status] ?? "api_error", message },
});

export const anthropic: WireFormat = {
  api: "anthropic",
  path: "/v1/messages",
  read(json) {
    const body = Body.parse(json);
    const prefixes = prefixDigests(body);
    return {
      model: body.model,
      fastMode: body.speed === "fast",
      system: textIn(body.system),
      tools: body.tools.map(({ name, description, input_schema }) => ({ name, description, schema: input_schema })),
      messages: body.messages.map(({ role, content }) => see(role, content)),
      check: () => check(body, prefixes),
      events: (reply) => events(reply, body.model, prefixes.at(-1)),
    };
  },
  errorBody,
  overflowBody: (tokens, window) => errorBody(400, `prompt is too long: ${tokens} tokens > ${window} maximum`),
  errorEvent: errorBody(529, "Overloaded"),
  frame: namedFrame,
  keepAlive: namedFrame({ type: "ping" }),
  trailer: "",
};

const textIn = (blocks: Block[]) => joinTexts(blocks.map((block) => (block.type === "text" ? block.text : "")));

const withNested = (blocks: Block[]) =>
  blocks.flatMap((block): Block[] => (block.type === "tool_result" ? block.content : [block]));

const see = (role: SeenMessage["role"], blocks: Block[]) =>
  seenMessage(role, {
    text: textIn(blocks),
    reasoning: joinTexts(blocks.map((block) => (block.type === "thinking" ? block.thinking : ""))),
    images: withNested(blocks)
      .filter((block) => block.type === "image")
      .map(({ source }) => ({ mediaType: source.media_type, data: source.data })),
    calls: blocks
      .filter((block) => block.type === "tool_use")
      .map(({ id, name, input }) => ({ callId: id, name, args: input })),
    results: blocks
      .filter((block) => block.type === "tool_result")
      .map((block) => ({ callId: block.tool_use_id, text: textIn(block.content), isError: block.is_error })),
  });

/** A digest of all that comes before each message, and last of the whole request. */
function prefixDigests({ system, tools, messages }: Body): string[] {
  const digests = [digest(system, tools)];
  for (const message of messages) digests.push(digest(digests.at(-1), message));
  return digests;
}

/** A signature needs no memory to check, so a session can be resumed against another server. */
const sign = (thinking: string, place: number, prefix: string | undefined) => `${digest(thinking, place)}.${prefix}`;

function check({ messages, thinking, max_tokens }: Body, prefixes: string[]) {
  if ((thinking?.budget_tokens ?? 0) >= max_tokens) {
    throw new Rejection("`max_tokens` must be greater than `thinking.budget_tokens`.");
  }
  if (messages.at(-1)?.role === "assistant") throw new Rejection("The conversation must end with a user message.");
  for (const [index, { content }] of messages.entries()) {
    if (withNested(content).some((block) => block.type === "text" && !/\S/.test(block.text))) {
      throw new Rejection(`messages.${index}: text content blocks must not be empty.`);
    }
    if (
      content.some(
        (block) => block.type === "tool_result" && block.is_error && block.content.some(({ type }) => type !== "text"),
      )
    ) {
      throw new Rejection(`messages.${index}: all content must be type \`text\` if \`is_error\` is true.`);
    }
    for (const [place, block] of content.entries()) {
      if (block.type !== "thinking" || block.signature === sign(block.thinking, place, prefixes[index])) continue;
      const isIntact = block.signature.startsWith(sign(block.thinking, place, ""));
      const why = isIntact ? " The block is bound to a different conversation." : "";
      throw new Rejection(`messages.${index}.content.${place}: Invalid \`signature\` in \`thinking\` block.${why}`);
    }
    if (content.at(-1)?.type === "thinking") {
      throw new Rejection(`messages.${index}: The final block in an assistant message cannot be \`thinking\`.`);
    }
  }
}

function* events(reply: Reply, model: string, prefix: string | undefined): Iterable<StreamEvent> {
  const { usage, reasoning, text, calls, chunks } = reply;
  const promptUsage = usage && {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens: 1,
    speed: reply.servedFast ? "fast" : "standard",
  };
  const message = { id: randomId("msg"), type: "message", role: "assistant", model, content: [], stop_reason: null };
  yield { type: "message_start", message: { ...message, usage: promptUsage } };

  let index = 0;
  function* block(content_block: object, deltas: object[]) {
    yield { type: "content_block_start", index, content_block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index: index++ };
  }
  if (reasoning) {
    yield* block({ type: "thinking", thinking: "", signature: "" }, [
      ...chunks(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: sign(reasoning, 0, prefix) },
    ]);
  }
  if (text) {
    yield* block(
      { type: "text", text: "" },
      chunks(text).map((text) => ({ type: "text_delta", text })),
    );
  }
  for (const { id, name, json } of calls) {
    const deltas = chunks(json).map((partial_json) => ({ type: "input_json_delta", partial_json }));
    yield* block({ type: "tool_use", id, name, input: {} }, deltas);
  }

  yield {
    type: "message_delta",
    delta: {
      stop_reason: reply.reason ?? reply.stop ?? (calls.length > 0 ? "tool_use" : "end_turn"),
      stop_sequence: null,
    },
    usage: usage && { input_tokens: null, output_tokens: usage.output },
  };
  yield { type: "message_stop" };
}
