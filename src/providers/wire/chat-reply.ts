/** Chat Completions: what comes back. Compatible servers differ, so nearly every field may be missing. */
import * as z from "zod";
import type { Block } from "../../protocol/conversation.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { Reply } from "../model.ts";
import type { Target } from "../target.ts";
import { CallAssembler, CallDelta } from "./chat-calls.ts";
import type { Bill, ReadReply } from "./exchange.ts";
import { brokenReply, modelRefusal } from "./failures.ts";
import { isFastTier, splitPrompt } from "./openai-client.ts";
import { ThinkTags } from "./think-tags.ts";

const maybeText = z.string().nullish();
const count = z.number().nonnegative().nullish();

const Detail = z.record(z.string(), z.json());
type Detail = z.infer<typeof Detail>;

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

export const readReply: ReadReply = async ({ events, onDelta, bill, target }) => {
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
  return { blocks, stop: stopOf(finishReason, target) };
};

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

function stopOf(finishReason: string, target: Target): Reply["stop"] {
  switch (finishReason) {
    case "length":
    case "model_length":
      return "cut";
    case "content_filter":
      throw modelRefusal("a content filter stopped it");
    case "error":
    case "abort":
    case "insufficient_system_resource":
      throw brokenReply(target, `was stopped by the server (${finishReason})`);
    default:
      // Servers have many words for a normal end, and some say `stop` beside calls.
      return "end";
  }
}
