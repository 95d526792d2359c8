/** What fills a session's context window, and what the session has cost. */
import * as z from "zod";
import { summaryNote } from "../../agent/prompt/notes.ts";
import { splitSections } from "../../agent/prompt/sections.ts";
import { entryTokens, pieceTokens, shareWindow, tokensIn } from "../../agent/prompt/window.ts";
import { Transcript } from "../../agent/transcript.ts";
import { defineMethod } from "../../runtime/method.ts";
import { prefixOf, resolveRunConfig } from "../../runtime/run-config.ts";
import { entryLog } from "../../runtime/stored-log.ts";
import type { Store } from "../../store/store.ts";

const Kind = z.enum(["system", "tool", "section", "summary", "messages", "reasoning", "calls", "results"]);

const ContextPart = z.object({
  kind: Kind,
  name: z.string().nullable().describe("The tool, the section's id, or a message's author: person, model or harness."),
  count: z.int().describe("How many there are. A section that changed is there once for each version."),
  estimatedTokens: z.int(),
});
type ContextPart = z.infer<typeof ContextPart>;

export const methods = {
  "sessions.context": defineMethod({
    description:
      "Says what fills a session's window, part by part. A provider counts only the whole: parts are estimates.",
    params: z.strictObject({
      sessionId: z.string(),
      model: z.string().optional().describe("As for the session's next run."),
      account: z.string().optional(),
      variant: z.string().optional(),
    }),
    result: z.object({
      model: z.string(),
      contextWindow: z.number(),
      compactAt: z.number().describe("The size at which older history is summarised."),
      reportedTokens: z.number().nullable().describe("The provider's count at its last reply, if that still stands."),
      tokens: z.number().describe("That count plus an estimate of what came since, or else the sum of the parts."),
      parts: z.array(ContextPart).describe("Before the first request, only the system prompt and the tools."),
    }),
    async handle({ sessionId, ...chosen }, { services, connection }) {
      const { store } = services;
      const { workingDirectory: cwd, liveRunId } = store.sessions.get(sessionId);
      const options = { ...chosen, sessionId, cwd, attended: true, limits: { costUsd: 0 }, needsModel: true };
      const { config, model, tools } = await resolveRunConfig(services, options, connection.host);
      const { contextWindow, compactAt } = shareWindow(model.contextWindow, model.maxOutput);

      const transcript = new Transcript(entryLog(store, sessionId, liveRunId ?? "")).load();
      if (!transcript.prefix.system) transcript.prefix = prefixOf(services, config, tools);
      const parts = services.redactor.redactDeep(contextParts(transcript));
      const { reportedTokens } = transcript;
      const tokens =
        reportedTokens === null ? parts.reduce((sum, part) => sum + part.estimatedTokens, 0) : transcript.tokens;
      return { model: model.ref, contextWindow, compactAt, reportedTokens, tokens, parts };
    },
  }),

  "sessions.usage": defineMethod({
    description: "Gives what a session has cost, subagents included, and how full its window was at the last count.",
    params: z.strictObject({ sessionId: z.string() }),
    result: z.object({
      costUsd: z.number().nullable().describe("Of the runs whose price is known. Null when there is none."),
      contextTokens: z.number().nullable(),
      contextWindow: z.number().nullable(),
    }),
    handle({ sessionId }, { services: { store } }) {
      store.sessions.get(sessionId);
      return { costUsd: store.runs.costOfSession(sessionId), ...lastCount(store, sessionId) };
    },
  }),
};

function lastCount({ entries, events }: Store, sessionId: string) {
  for (const entry of entries.walkBack(sessionId)) {
    if (!entry.runId || (entry.kind !== "reply" && entry.kind !== "compaction")) continue;
    const [usage] = events.latest(entry.runId, "usage.updated", 1);
    const tokens =
      entry.kind === "reply" ? entry.contextTokens : events.latest(entry.runId, "compaction", 1)[0]?.tokensAfter;
    return { contextTokens: tokens ?? null, contextWindow: usage?.contextWindow ?? null };
  }
  return { contextTokens: null, contextWindow: null };
}

/** In the order of the kinds, and the largest first within each. */
function contextParts({ prefix, summary, entries }: Transcript): ContextPart[] {
  const parts = new Map<string, ContextPart>();
  function add(kind: ContextPart["kind"], name: string | null, tokens: number) {
    const part = parts.getOrInsert(`${kind} ${name}`, { kind, name, count: 0, estimatedTokens: 0 });
    part.count++;
    part.estimatedTokens += tokens;
  }

  add("system", null, tokensIn(prefix.system));
  for (const tool of prefix.tools) add("tool", tool.name, tokensIn(JSON.stringify(tool)));
  if (summary !== undefined) add("summary", null, tokensIn(summaryNote(summary)));
  for (const entry of entries) {
    if (entry.kind === "request" || entry.kind === "steering") add("messages", "person", entryTokens(entry));
    if (entry.kind === "note") add("messages", "harness", entryTokens(entry));
    if (entry.kind === "result") add("results", entry.tool, entryTokens(entry));
    if (entry.kind === "sections")
      for (const { id, text } of splitSections(entry.text)) add("section", id, tokensIn(text));
    if (entry.kind !== "reply") continue;
    for (const block of entry.blocks) {
      if (block.type === "call") add("calls", block.tool, pieceTokens(block));
      else if (block.type === "text") add("messages", "model", pieceTokens(block));
      else add("reasoning", null, pieceTokens(block));
    }
  }
  const rank = ({ kind }: ContextPart) => Kind.options.indexOf(kind);
  return [...parts.values()].sort((a, b) => rank(a) - rank(b) || b.estimatedTokens - a.estimatedTokens);
}
