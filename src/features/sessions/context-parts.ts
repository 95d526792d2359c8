import * as z from "zod";
import { summaryNote } from "../../agent/prompt/notes.ts";
import { splitSections } from "../../agent/prompt/sections.ts";
import { entryTokens, pieceTokens, tokensIn } from "../../agent/prompt/window.ts";
import type { Transcript } from "../../agent/transcript.ts";

const Kind = z.enum(["system", "tool", "section", "summary", "messages", "reasoning", "calls", "results"]);

export const ContextPart = z.object({
  kind: Kind,
  name: z.string().nullable().describe("The tool, the section's id, or a message's author: person, model or harness."),
  count: z.int().describe("How many there are. A section that changed is there once for each version."),
  estimatedTokens: z.int(),
});
export type ContextPart = z.infer<typeof ContextPart>;

/** In the order of the kinds, and the largest first within each. */
export function contextParts({ prefix, summary, entries }: Transcript): ContextPart[] {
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
    switch (entry.kind) {
      case "request":
      case "steering":
        add("messages", "person", entryTokens(entry));
        break;
      case "note":
        add("messages", "harness", entryTokens(entry));
        break;
      case "sections":
        for (const { id, text } of splitSections(entry.text)) add("section", id, tokensIn(text));
        break;
      case "result":
        add("results", entry.tool, entryTokens(entry));
        break;
      case "reply":
        for (const block of entry.blocks) {
          if (block.type === "call") add("calls", block.tool, pieceTokens(block));
          else if (block.type === "text") add("messages", "model", pieceTokens(block));
          else add("reasoning", null, pieceTokens(block));
        }
    }
  }
  const place = ({ kind }: ContextPart) => Kind.options.indexOf(kind);
  return [...parts.values()].sort((a, b) => place(a) - place(b) || b.estimatedTokens - a.estimatedTokens);
}
