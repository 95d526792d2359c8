/** How each item looks. Marks stand in the first column and words from the third, as in the composer. */

import { STATUS_OF } from "../../../protocol/records.ts";
import type { Compaction, Ending, Item, Message, Note, Request } from "../../../ui/conversation.ts";
import { duration, endingOf, subjectOf, withoutPlanTags } from "../../../ui/conversation-words.ts";
import { beside, clean, dotted, hang, pad } from "../../../ui/terminal/lines.ts";
import type { Markdown } from "../../../ui/terminal/markdown.ts";
import { figure } from "../../../ui/terminal/page-words.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { drawCall, more } from "./draw-call.ts";

export interface Frame {
  width: number;
  isOpen: boolean;
  /** Paths are shown from here. */
  folder: string;
  /** This item's own. */
  markdown: Markdown;
}

const FOLDED_REQUEST_LINES = 12;

export function drawItem(item: Item, frame: Frame): string[] {
  switch (item.kind) {
    case "request":
      return drawRequest(item, frame);
    case "reply":
      return prose(withoutPlanTags(item.text), frame);
    case "reasoning":
      return drawReasoning(item, frame);
    case "call":
      return drawCall(item, frame);
    case "note":
      return drawNote(item, frame);
    case "compaction":
      return drawCompaction(item, frame);
    case "ending":
      return drawEnding(item, frame);
  }
}

/** All that an item shows when it is open, for a search. */
export function textOf(item: Item): string {
  if (item.kind === "ending") return `${endingOf(item.terminalCode)}\n${item.terminalReason ?? ""}`;
  if (item.kind !== "call") return item.text;
  const { diff } = item.details ?? {};
  const body = typeof diff === "string" ? diff.slice(diff.indexOf("\n@@")) : (item.refusal?.reason ?? item.text);
  return `${item.display.verb} ${subjectOf(item.display)}\n${body}`;
}

export const canOpen = ({ kind }: Item) => kind !== "reply" && kind !== "note" && kind !== "ending";

/** Steps of work stand close together, as a list. */
export const isStep = (item: Item | undefined) => (item?.kind === "call" && !item.isOwn) || item?.kind === "reasoning";

const prose = (text: string, { width, markdown }: Frame) => beside("  ", markdown.lines(clean(text), width - 3));

const quietProse = (text: string, frame: Frame) => prose(text, frame).map((line) => theme.muted(Bun.stripANSI(line)));

const foldMark = (isOpen: boolean) => theme.muted(isOpen ? "▾ " : "▸ ");

function drawRequest({ text, remark }: Request, { width, isOpen }: Frame): string[] {
  const lines = text.trim().split("\n");
  const shown = isOpen
    ? text.trim()
    : lines
        .slice(0, FOLDED_REQUEST_LINES)
        .join("\n")
        .slice(0, 2 * width * FOLDED_REQUEST_LINES);
  const rows = hang(`${theme.orange("›")} `, clean(shown), width - 1);
  const hidden = shown === text.trim() ? 0 : Math.max(1, lines.length - shown.split("\n").length);
  if (hidden > 0) rows.push(`  ${more(hidden)}`);
  if (remark) rows.push(...hang("  ", theme.muted(clean(remark)), width));
  return rows.map((row) => theme.panel(pad(row, width)));
}

function drawReasoning({ text, since, tookMs = 0 }: Message, frame: Frame): string[] {
  const words = since ? "Thinking…" : tookMs >= 1000 ? `Thought for ${duration(tookMs)}` : "Thought";
  return [foldMark(frame.isOpen) + theme.muted(theme.italic(words)), ...(frame.isOpen ? quietProse(text, frame) : [])];
}

function drawNote({ text, tone }: Note, { width }: Frame): string[] {
  const [mark, color] = ({ info: ["·", theme.muted], warning: ["!", theme.yellow], error: ["✗", theme.red] } as const)[
    tone
  ];
  return hang(`${color(mark)} `, tone === "info" ? color(clean(text)) : clean(text), width);
}

function drawCompaction({ text, tokens }: Compaction, frame: Frame): string[] {
  const saving = tokens ? `, from ${figure(tokens[0])} tokens to ${figure(tokens[1])}` : "";
  const words = theme.muted(`The earlier history was summarised to make room${saving}.`);
  const row = hang(text ? foldMark(frame.isOpen) : theme.muted("· "), words, frame.width);
  return frame.isOpen && text ? [...row, ...quietProse(text, frame)] : row;
}

function drawEnding({ terminalCode, terminalReason, tookMs }: Ending, { width }: Frame): string[] {
  if (terminalCode === "finished") return [theme.muted(`· Done in ${duration(tookMs ?? 0)}`)];
  const failed = terminalCode !== null && STATUS_OF[terminalCode] === "failed";
  const [mark, color] = failed ? ["✗", theme.red] : ["■", theme.yellow];
  const title = dotted([
    color(endingOf(terminalCode)),
    !!tookMs && tookMs >= 1000 && theme.muted(`after ${duration(tookMs)}`),
  ]);
  const reason = terminalReason === "The run was interrupted." ? null : terminalReason;
  return [...hang(`${color(mark)} `, title, width), ...(reason ? hang("  ", theme.muted(clean(reason)), width) : [])];
}
