/** Reads a Chat Completions reply. Compatible servers differ, so nearly every field may be missing. */
import * as z from "zod";
import type { Block, Call } from "../protocol/conversation.ts";
import type { JsonObject } from "../protocol/run-config.ts";
import { isObject } from "./adjustments.ts";
import { type Bill, count, type Incoming, maybeText, type ReadResult, unknownFields } from "./exchange.ts";
import { modelRefusal, serviceFailure } from "./failures.ts";
import { DONE, isFastTier, splitPrompt } from "./openai-client.ts";
import { stopOf } from "./stop-reason.ts";
import { ThinkTags } from "./think-tags.ts";

const Detail = z.record(z.string(), z.json());
type Detail = z.infer<typeof Detail>;

const CallDelta = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
type CallDelta = z.infer<typeof CallDelta>;

const TextParts = z.array(z.object({ text: maybeText }));

/** Mistral sends its reasoning and its text as a list of these. */
const ContentPart = z.object({ text: maybeText, thinking: z.union([z.string(), TextParts]).nullish() });

const Delta = z.looseObject({
  content: z.union([z.string(), z.array(ContentPart)]).nullish(),
  refusal: maybeText,
  reasoning_content: maybeText,
  reasoning: maybeText,
  reasoning_details: z.array(Detail).nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});

const Choice = z.object({
  delta: Delta.nullish(),
  finish_reason: maybeText,
  // OpenRouter may say `stop` of a reply that failed, and give the truth here.
  native_finish_reason: maybeText,
  error: z.unknown().optional(),
});

const Chunk = z.object({
  choices: z.array(Choice).nullish(),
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

export async function readReply({ events, onDelta, bill, endpoint, request }: Incoming): Promise<ReadResult> {
  const said = { text: "", reasoning: "" };
  const say = (kind: keyof typeof said, text: string) => {
    said[kind] += text;
    onDelta(kind, text);
  };
  const tags = new ThinkTags(say);
  const calls = new CallAssembler();
  const details: Detail[] = [];
  const extras = new UnknownFields();
  const reasons = new Set<string>();
  /** Where the reasoning came, and so where it goes back. */
  let place: JsonObject | undefined;
  let refused = "";
  let isDone = false;

  for await (const event of events) {
    isDone = event === DONE;
    if (isDone) break;
    const chunk = Chunk.parse(event);
    charge(bill, chunk);
    const { delta, finish_reason, native_finish_reason, error } = chunk.choices?.[0] ?? {};
    if (error) throw serviceFailure({ error }, endpoint, request.fastMode);
    for (const reason of [finish_reason, native_finish_reason]) if (reason) reasons.add(reason);
    if (!delta) continue;

    const { role, content, refusal, reasoning_content, reasoning, reasoning_details, tool_calls, ...rest } = delta;
    if (reasoning_content || reasoning) {
      place = { field: reasoning_content ? "reasoning_content" : "reasoning" };
      say("reasoning", reasoning_content || reasoning || "");
    }
    for (const detail of reasoning_details ?? []) {
      addDetail(details, detail);
      onDelta("progress", "");
    }
    for (const { text, thinking } of typeof content === "string" ? [{ text: content }] : (content ?? [])) {
      if (thinking) {
        place = { part: typeof thinking === "string" ? "string" : "list" };
        say("reasoning", typeof thinking === "string" ? thinking : thinking.map((part) => part.text ?? "").join(""));
      }
      if (text) tags.push(text);
    }
    for (const piece of tool_calls ?? []) onDelta("progress", calls.add(piece));
    extras.add(rest);
    refused += refusal ?? "";
  }
  if (reasons.size === 0 && !isDone) return undefined;
  if (refused) throw modelRefusal(refused);
  tags.end();
  // Some servers give no reason. `[DONE]` is enough, if what came before it looks whole.
  if (reasons.size === 0) {
    if (calls.all.length > 0 ? !calls.all.every((call) => isJson(call.json)) : !said.text.trim()) return undefined;
    reasons.add((bill.tokens?.outputTokens ?? 0) >= request.maxOutput ? "length" : "stop");
  }

  // What is attached to the whole reply is kept with its reasoning, since a text block that is blank is not stored.
  const extra = extras.whole();
  const native: JsonObject = { ...place, ...(details.length > 0 && { details }), ...(extra && { extra }) };
  const blocks: Block[] = [{ type: "text", text: said.text }, ...calls.all];
  if (said.reasoning || details.length > 0 || extra)
    blocks.unshift({ type: "reasoning", text: said.reasoning, native });
  return { blocks, stop: stopOf([...reasons], blocks, endpoint) };
}

/** Gathers the fields of a reply that xagent does not know. */
class UnknownFields {
  /** Null for one that came in pieces. Nothing says how those are joined, so it cannot go back unchanged. */
  readonly #values = new Map<string, JsonObject[string]>();

  add(fields: Record<string, unknown>) {
    for (const [name, value] of Object.entries(unknownFields(fields))) {
      const before = this.#values.get(name);
      if (before === undefined) this.#values.set(name, value);
      else this.#values.set(name, isObject(before) && isObject(value) ? Object.assign(before, value) : null);
    }
  }

  whole(): JsonObject | undefined {
    const entries = [...this.#values].filter(([, value]) => value !== null);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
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

/** Servers leave out `index`, give every call the same one, or send no ids. */
class CallAssembler {
  readonly all: Call[] = [];
  #byIndex = new Map<number, Call>();

  /** Returns the text that it added to the call's arguments. */
  add({ index, id, function: piece, type, ...rest }: CallDelta): string {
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
    // Gemini's signature is among these.
    const extra = unknownFields(rest);
    if (Object.keys(extra).length > 0) call.native = { extra: { ...Object(call.native?.extra), ...extra } };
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
