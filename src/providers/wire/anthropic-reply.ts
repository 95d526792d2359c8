/** Anthropic Messages: what comes back. Events and blocks of a kind not named here are passed over. */
import * as z from "zod";
import type { Block } from "../../protocol/conversation.ts";
import { ProviderError, type Reply } from "../model.ts";
import type { Target } from "../target.ts";
import type { Bill, Incoming, ReadReply } from "./exchange.ts";
import { brokenReply, modelRefusal } from "./failures.ts";

const maybeText = z.string().nullish();
const count = z.number().nonnegative().nullish();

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
  content_block: z.object({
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
const Ending = z.object({
  stop_reason: maybeText,
  stop_details: z.object({ category: maybeText, explanation: maybeText }).nullish(),
});
const MessageDelta = z.object({ delta: Ending, usage: Counts });

export const readReply: ReadReply = async ({ events, onDelta, bill, target }) => {
  const blocks = new Map<number, Block>();
  let ending: z.infer<typeof Ending> = {};
  let inputAtStart: unknown;
  for await (const event of events) {
    switch (Event.parse(event).type) {
      case "message_start":
        charge(bill, MessageStart.parse(event).message.usage);
        break;
      case "content_block_start": {
        const { index, content_block } = BlockStart.parse(event);
        const block = openBlock(content_block);
        if (block) blocks.set(index, block);
        inputAtStart = content_block.input;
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
        return { blocks: [...blocks.values()], stop: stopOf(ending, target) };
    }
  }
  return undefined;
};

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
  if (delta.signature) block.native = { signature: `${block.native?.signature ?? ""}${delta.signature}` };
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

function stopOf({ stop_reason, stop_details }: z.infer<typeof Ending>, target: Target): Reply["stop"] {
  switch (stop_reason) {
    case "end_turn":
    case "tool_use":
    case "stop_sequence":
      return "end";
    case "pause_turn":
      return "paused";
    case "refusal":
      throw modelRefusal(stop_details?.explanation ?? stop_details?.category);
    case "model_context_window_exceeded":
      throw new ProviderError("context_overflow", `The reply filled the model's window. ${target.advice.overflow}`);
    case "schema_enforcement_failed":
      throw brokenReply(target, "was withdrawn for not fitting its schema");
    case null:
    case undefined:
      throw brokenReply(target, "did not say why it stopped");
    default:
      // max_tokens, or a reason that is new: either way its calls cannot be trusted to be whole.
      return "cut";
  }
}
