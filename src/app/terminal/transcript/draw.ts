/** How each item looks. Marks stand in the first column and words from the third, as in the composer. */

import { STATUS_OF } from "../../../protocol/records.ts";
import type { Compaction, EndingItem, Item, MessageItem, Note, Request } from "../../../ui/conversation.ts";
import { duration, endingOf, subjectOf, withoutPlanTags } from "../../../ui/conversation-words.ts";
import { beside, clean, joinWithDots, pad, wrapBeside } from "../../../ui/terminal/lines.ts";
import type { Markdown } from "../../../ui/terminal/markdown.ts";
import { inTerminalWords } from "../../../ui/terminal/messages.ts";
import { figure } from "../../../ui/terminal/page-words.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { drawCall, more } from "./draw-call.ts";

export interface DrawOptions {
  width: number;
  isOpen: boolean;
  /** Paths are shown from here. */
  folder: string;
  /** This item's own. */
  markdown: Markdown;
}

const FOLDED_REQUEST_LINES = 12;

export function drawItem(item: Item, options: DrawOptions): string[] {
  switch (item.kind) {
    case "request":
      return drawRequest(item, options);
    case "reply":
      return prose(withoutPlanTags(item.text), options);
    case "reasoning":
      return drawReasoning(item, options);
    case "call":
      return drawCall(item, options);
    case "note":
      return drawNote(item, options);
    case "compaction":
      return drawCompaction(item, options);
    case "ending":
      return drawEnding(item, options);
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

const prose = (text: string, { width, markdown }: DrawOptions) => beside("  ", markdown.lines(clean(text), width - 3));

const quietProse = (text: string, options: DrawOptions) =>
  prose(text, options).map((line) => theme.muted(Bun.stripANSI(line)));

const foldMark = (isOpen: boolean) => theme.muted(isOpen ? "▾ " : "▸ ");

function drawRequest({ text, remark }: Request, { width, isOpen }: DrawOptions): string[] {
  const lines = text.trim().split("\n");
  const start = lines.slice(0, FOLDED_REQUEST_LINES).join("\n");
  const shown = isOpen ? text.trim() : start.slice(0, 2 * width * FOLDED_REQUEST_LINES);
  const rows = wrapBeside(`${theme.orange("›")} `, clean(shown), width - 1);
  const hidden = shown === text.trim() ? 0 : Math.max(1, lines.length - shown.split("\n").length);
  if (hidden > 0) rows.push(`  ${more(hidden)}`);
  if (remark) rows.push(...wrapBeside("  ", theme.muted(clean(remark)), width));
  return rows.map((row) => theme.panel(pad(row, width)));
}

function drawReasoning({ text, since, tookMs = 0 }: MessageItem, options: DrawOptions): string[] {
  const words = since ? "Thinking…" : tookMs >= 1000 ? `Thought for ${duration(tookMs)}` : "Thought";
  const row = foldMark(options.isOpen) + theme.muted(theme.italic(words));
  return options.isOpen ? [row, ...quietProse(text, options)] : [row];
}

const NOTE_MARKS = { info: ["·", theme.muted], warning: ["!", theme.yellow], error: ["✗", theme.red] } as const;

function drawNote({ text, tone, code }: Note, { width }: DrawOptions): string[] {
  const [mark, color] = NOTE_MARKS[tone];
  const words = clean(inTerminalWords(text, code));
  return wrapBeside(`${color(mark)} `, tone === "info" ? color(words) : words, width);
}

function drawCompaction({ text, tokens }: Compaction, options: DrawOptions): string[] {
  const saving = tokens ? `, from ${figure(tokens[0])} tokens to ${figure(tokens[1])}` : "";
  const words = theme.muted(`The earlier history was summarised to make room${saving}.`);
  const row = wrapBeside(text ? foldMark(options.isOpen) : theme.muted("· "), words, options.width);
  return options.isOpen && text ? [...row, ...quietProse(text, options)] : row;
}

function drawEnding({ terminalCode, terminalReason, tookMs }: EndingItem, { width }: DrawOptions): string[] {
  if (terminalCode === "finished") return [theme.muted(`· Done in ${duration(tookMs ?? 0)}`)];
  const failed = terminalCode !== null && STATUS_OF[terminalCode] === "failed";
  const [mark, color] = failed ? ["✗", theme.red] : ["■", theme.yellow];
  const title = joinWithDots([
    color(endingOf(terminalCode)),
    !!tookMs && tookMs >= 1000 && theme.muted(`after ${duration(tookMs)}`),
  ]);
  const reason = terminalReason === "The run was interrupted." ? null : terminalReason;
  return [
    ...wrapBeside(`${color(mark)} `, title, width),
    ...(reason ? wrapBeside("  ", theme.muted(clean(inTerminalWords(reason))), width) : []),
  ];
}
