/** What the model is given when it is asked to summarise. */

import { cutMiddle } from "../../lib/text.ts";
import { type Block, type Entry, type Message, type Part, type Prefix, textPart } from "../../protocol/conversation.ts";
import { asRecord } from "./record.ts";
import instructions from "./summary.md" with { type: "text" };

export const SUMMARY_PREFIX: Prefix = { system: instructions, tools: [] };

const TOOL_CHARS = 2_000;
const PROSE_CHARS = 20_000;

/** An entry as plain text, pruned: the bulk of a tool's output can be had again, and reasoning is never shown. */
export function recordOf(entry: Entry): string[] {
  const prose = (speaker: string, piece: Part | Block) => {
    if (piece.type === "text") return `[${speaker}]\n${cutMiddle(piece.text, PROSE_CHARS)}`;
    if (piece.type === "call") return `[call ${piece.tool}] ${cutMiddle(piece.json, TOOL_CHARS)}`;
    return piece.type === "image" ? `[${speaker}] (an image)` : [];
  };
  switch (entry.kind) {
    case "request":
    case "steering":
      return entry.parts.flatMap((part) => prose("person", part));
    case "reply":
      return entry.blocks.flatMap((block) => prose("agent", block));
    case "result":
      return [`[${entry.isError ? "error" : "result"} ${entry.tool}]\n${cutMiddle(entry.text, TOOL_CHARS)}`];
    case "note":
    case "sections":
    case "compaction":
    case "prefix":
    case "settings":
      return [];
  }
}

interface Ask {
  earlier: string | undefined;
  record: string[];
  focus: string | undefined;
  maxWords: number;
}

export function summaryRequest({ earlier, record, focus, maxWords }: Ask): Message {
  const parts = [
    earlier && `<earlier_summary>\n${earlier}\n</earlier_summary>`,
    asRecord(record.join("\n\n")),
    focus && `The person wants the summary to attend to this: ${focus}`,
    `Write the summary now, in at most ${maxWords} words.`,
  ];
  return { role: "user", results: [], parts: [textPart(parts.filter(Boolean).join("\n\n"))] };
}
