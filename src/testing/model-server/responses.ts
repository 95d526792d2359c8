/** OpenAI Responses, for a client that stores nothing on the server. */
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
import { DataUrl, errorBody, isFastTier, parseArguments, ToolName } from "./openai-shared.ts";
import type { SeenMessage } from "./script.ts";

const Content = z.preprocess(
  (content) => (typeof content === "string" ? [{ type: "input_text", text: content }] : content),
  z.array(
    z.discriminatedUnion("type", [
      z.object({ type: z.enum(["input_text", "output_text"]), text: z.string() }),
      z.object({ type: z.literal("input_image"), image_url: DataUrl }),
    ]),
  ),
);

const CallId = z.string().min(1).max(64);

const Item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message").optional(), role: z.enum(["user", "assistant"]), content: Content }),
  z.object({
    type: z.literal("reasoning"),
    id: z.string(),
    summary: z.array(z.object({ type: z.literal("summary_text"), text: z.string() })),
    encrypted_content: z.string().nullish(),
  }),
  z.object({ type: z.literal("function_call"), call_id: CallId, name: ToolName, arguments: z.string() }),
  z.object({ type: z.literal("function_call_output"), call_id: CallId, output: Content }),
]);
type Item = z.infer<typeof Item>;

const Body = z.object({
  model: z.string(),
  stream: z.literal(true),
  instructions: z.string().default(""),
  tools: z
    .array(
      z.object({
        type: z.literal("function"),
        name: ToolName,
        description: z.string().default(""),
        parameters: z.looseObject({}),
      }),
    )
    .default([]),
  input: z.array(Item),
  service_tier: z.string().optional(),
});

export const responses: WireFormat = {
  api: "responses",
  path: "/v1/responses",
  read(json) {
    const body = Body.parse(json);
    return {
      model: body.model,
      fastMode: isFastTier(body.service_tier),
      system: body.instructions,
      tools: body.tools.map(({ name, description, parameters }) => ({ name, description, schema: parameters })),
      messages: intoMessages(body.input),
      check: () => body.input.forEach(checkReasoning),
      events: (reply) => numbered(events(reply, body.model)),
    };
  },
  errorBody,
  overflowBody: () =>
    errorBody(
      400,
      "Your input exceeds the context window of this model. Please adjust your input and try again.",
      "context_length_exceeded",
    ),
  errorEvent: {
    type: "response.failed",
    response: { status: "failed", output: [], error: { code: "server_error", message: "The server had an error." } },
  },
  frame: namedFrame,
  keepAlive: namedFrame({ type: "keepalive" }),
  trailer: "",
};

/** The items of one reply make one message. */
function intoMessages(items: Item[]): SeenMessage[] {
  const messages: SeenMessage[] = [];
  for (const next of items.map(see)) {
    const last = messages.at(-1);
    if (last?.role !== "assistant" || next.role !== "assistant") {
      messages.push(next);
      continue;
    }
    last.text = joinTexts([last.text, next.text]);
    last.reasoning = joinTexts([last.reasoning, next.reasoning]);
    last.calls.push(...next.calls);
  }
  return messages;
}

function see(item: Item): SeenMessage {
  switch (item.type) {
    case undefined:
    case "message":
      return seenMessage(item.role, seeContent(item.content));
    case "reasoning":
      return seenMessage("assistant", { reasoning: joinTexts(item.summary.map((part) => part.text)) });
    case "function_call":
      return seenMessage("assistant", {
        calls: [{ callId: item.call_id, name: item.name, args: parseArguments(item.arguments) }],
      });
    case "function_call_output": {
      const { text, images } = seeContent(item.output);
      return seenMessage("tool", { images, results: [{ callId: item.call_id, text, isError: false }] });
    }
  }
}

const seeContent = (parts: z.infer<typeof Content>) => ({
  text: joinTexts(parts.map((part) => (part.type === "input_image" ? "" : part.text))),
  images: parts.flatMap((part) => (part.type === "input_image" ? [part.image_url] : [])),
});

const encrypt = (itemId: string) => `encrypted.${digest(itemId)}`;

function checkReasoning(item: Item) {
  if (item.type !== "reasoning") return;
  if (!item.encrypted_content) {
    throw new Rejection(`Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`);
  }
  if (item.encrypted_content !== encrypt(item.id)) {
    throw new Rejection(
      `The encrypted content for item ${item.id} could not be verified.`,
      "invalid_encrypted_content",
    );
  }
}

const numbered = (events: Iterable<StreamEvent>) =>
  Iterator.from(events).map((event, sequence_number) => ({ ...event, sequence_number }));

function* events(reply: Reply, model: string): Iterable<StreamEvent> {
  const { usage, reasoning, text, calls, chunks } = reply;
  const response = { id: randomId("resp"), object: "response", model };
  yield { type: "response.created", response: { ...response, status: "in_progress", output: [] } };

  const output: object[] = [];
  function* item(started: { id: string; [field: string]: unknown }, kind: string, streamed: string, done: object) {
    const output_index = output.length;
    const whole = { ...started, ...done };
    yield { type: "response.output_item.added", output_index, item: started };
    for (const delta of chunks(streamed))
      yield { type: `response.${kind}.delta`, output_index, item_id: started.id, delta };
    yield { type: "response.output_item.done", output_index, item: whole };
    output.push(whole);
  }
  if (reasoning) {
    const id = randomId("rs");
    const done = { summary: [{ type: "summary_text", text: reasoning }], encrypted_content: encrypt(id) };
    yield* item(
      { type: "reasoning", id, summary: [], encrypted_content: "partial" },
      "reasoning_summary_text",
      reasoning,
      done,
    );
  }
  if (text || reply.stop === "refusal") {
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    const part =
      reply.stop === "refusal" ? { type: "refusal", refusal: text } : { type: "output_text", text, annotations: [] };
    const started = { type: "message", id: randomId("msg"), role: "assistant", phase, content: [] };
    yield* item(started, part.type, text, { status: "completed", content: [part] });
  }
  for (const { id, name, json } of calls) {
    const started = { type: "function_call", id: randomId("fc"), call_id: id, name, arguments: "" };
    yield* item(started, "function_call_arguments", json, { status: "completed", arguments: json });
  }

  const status = reply.stop === "max_tokens" || reply.reason ? "incomplete" : "completed";
  yield {
    type: `response.${status}`,
    response: {
      ...response,
      status,
      output,
      incomplete_details: status === "incomplete" ? { reason: reply.reason ?? "max_output_tokens" } : null,
      service_tier: reply.servedFast ? "priority" : "default",
      usage: usage && {
        input_tokens: usage.input + usage.cacheRead + usage.cacheWrite,
        input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
        output_tokens: usage.output,
      },
    },
  };
}
