/** A call is one row. Under it stands as much as is worth a glance, or all of it when it is open. */

import type { CallDisplay } from "../../../protocol/records.ts";
import type { CallItem } from "../../../ui/conversation.ts";
import { REFUSALS, subjectOf } from "../../../ui/conversation-words.ts";
import { asLastWritten, plainLine } from "../../../ui/plain.ts";
import { languageOf } from "../../../ui/syntax.ts";
import { diffLines } from "../../../ui/terminal/diff.ts";
import { highlightRows } from "../../../ui/terminal/highlight.ts";
import { beside, clean, cut, joinWithDots, pad, wrapBeside } from "../../../ui/terminal/lines.ts";
import { inTerminalWords, resultWithoutIds, withMcpAdvice, withoutIds } from "../../../ui/terminal/messages.ts";
import { counted } from "../../../ui/terminal/page-words.ts";
import { asIs, type Style, theme } from "../../../ui/terminal/theme.ts";
import { visibleWidth } from "../../../ui/terminal/tui.ts";
import type { DrawOptions } from "./draw.ts";

const FOLDED_LINES = { live: 5, failure: 4, own: 20, diff: 14 };
const OUTPUT_WORTH_COUNTING: CallDisplay["kind"][] = ["read", "search", "execute"];
/** The lines in brackets after a command's output. They are for the model, and the row says the same in short. */
const SHELL_REMARKS = /(?:^|\n)\[(?:(?:job-\d+: )?exit \d+|interrupted, .*|timed out .*|.*\bsandbox\b.*)\]$/i;

/** Each state has a shape of its own, for screens with no colour. */
const MARKS: Record<CallItem["state"] | "refused", [string, Style]> = {
  running: ["●", theme.blue],
  waiting: ["?", theme.orange],
  done: ["✓", theme.green],
  failed: ["✗", theme.red],
  refused: ["⊘", theme.yellow],
};

export function drawCall(call: CallItem, options: DrawOptions): string[] {
  const diff = typeof call.details?.diff === "string" ? clean(call.details.diff) : "";
  const output = outputOf(call);
  const body = diff
    ? diffRows(diff, languageOf(call.display.paths?.at(-1) ?? ""), options)
    : outputRows(call, output, options);
  const facts = factsOf(call, diff, output);
  return [...(call.isOwn ? ownHeading : heading)(call, facts, options), ...beside("  ", body)];
}

/** On the background of a request, since it is the person's turn. */
const ownHeading = (call: CallItem, facts: string, { width }: DrawOptions) =>
  wrapBeside(theme.magenta("! "), `${clean(subjectOf(call.display))}  ${facts}`, width - 1).map((row) =>
    theme.panel(pad(row, width)),
  );

function heading(call: CallItem, facts: string, { width, isOpen, folder }: DrawOptions): string[] {
  const [shape, color] = MARKS[call.refusal ? "refused" : call.state];
  const { kind, verb, subject } = call.display;
  const object = subjectOf(call.display, folder);
  const lead = `${color(shape)} ${theme.bold(plainLine(verb, width >> 1))} `;
  const tail = facts && `  ${facts}`;
  const isQuiet = kind === "status" && call.state === "done";
  if (isQuiet && !isOpen) return [theme.muted(cut(`· ${verb}: ${plainLine(object, width)}`, width))];
  if (isOpen) return wrapBeside(lead, clean(object).trim() + tail, width);
  const room = Math.max(12, width - visibleWidth(lead + tail));
  const whole = plainLine(object, 1000);
  // With no subject it is a path, whose end says the most.
  const fitted = !subject && visibleWidth(whole) > room ? `…${Bun.sliceAnsi(whole, 1 - room)}` : cut(whole, room);
  const row = lead + fitted + tail;
  return visibleWidth(row) <= width
    ? [row]
    : [lead + cut(whole, width - visibleWidth(lead)), ...wrapBeside("  ", facts, width)];
}

function factsOf(call: CallItem, diff: string, output: string[]): string {
  const { exitCode, timedOut, interrupted } = call.details ?? {};
  const wasCutOff = interrupted || (exitCode === null && call.state === "failed");
  const isCounted = call.state === "done" && !call.isOwn && OUTPUT_WORTH_COUNTING.includes(call.display.kind);
  return joinWithDots([
    call.display.warning && theme.yellow(call.display.warning),
    call.refusal && theme.yellow(REFUSALS[call.refusal.code]),
    typeof exitCode === "number" && exitCode !== 0 && theme.red(`exit ${exitCode}`),
    !!wasCutOff && theme.yellow(timedOut ? "timed out" : "interrupted"),
    isCounted && output.length > 1 && theme.muted(counted(output.length, "line")),
    diff && changeCounts(diff),
  ]);
}

function changeCounts(diff: string): string {
  const lines = diff.replace(/^--- .*\n\+\+\+ .*\n/gm, "").split("\n");
  const count = (sign: string, color: Style) => {
    const { length } = lines.filter((line) => line.startsWith(sign));
    return length > 0 ? [color(sign + length)] : [];
  };
  // A diff that was cut would give too low a count.
  return diff.endsWith("characters cut …]\n") ? "" : [...count("+", theme.green), ...count("-", theme.red)].join(" ");
}

function outputOf(call: CallItem): string[] {
  const { text, refusal, display, details } = call;
  if (display.detail && call.state === "done") return display.detail.split("\n");
  if (details?.interrupted || refusal?.reason === "The person denied this call.") return [];
  let shown = refusal
    ? inTerminalWords(refusal.reason, refusal.code).replace(/^The person denied this call: /, "")
    : resultWithoutIds({ tool: call.tool, text, isError: call.state === "failed" });
  if (call.state === "failed" && call.tool.startsWith("mcp_")) shown = withMcpAdvice(shown);
  while (display.kind === "execute" && SHELL_REMARKS.test(shown)) shown = shown.replace(SHELL_REMARKS, "");
  shown = shown.trimEnd();
  return shown && shown !== "(no output)" ? shown.split("\n") : [];
}

function outputRows(call: CallItem, output: string[], { width, isOpen }: DrawOptions): string[] {
  const color = call.isOwn ? asIs : theme.muted;
  const rows = (lines: string[]) =>
    lines
      .flatMap((line) => wrapBeside("", clean(asLastWritten(line)), width - 4))
      .map((row) => `${theme.faint("│")} ${color(row)}`);
  const { kind } = call.display;
  // The row of any other kind of call has said all that the arguments would.
  if (isOpen) return rows(kind === "other" ? [...argumentLines(call), ...output] : output);
  if (kind === "question" && call.state === "done") return rows(output.slice(call.details?.answers ? 1 : 0));

  const most = call.isOwn
    ? FOLDED_LINES.own
    : { running: FOLDED_LINES.live, failed: FOLDED_LINES.failure, waiting: 0, done: 0 }[call.state];
  if (most === 0) return [];
  // A command says at its end what went wrong, and any other tool at its start.
  const isTail = kind === "execute" || call.state === "running";
  const part = <T>(all: T[]) => (isTail ? all.slice(-most) : all.slice(0, most));
  const near = rows(part(output).map((line) => (line.length > 4000 ? `${line.slice(0, 4000)}…` : line)));
  const hidden = output.length - part(output).length + near.length - part(near).length;
  if (hidden === 0) return near;
  return isTail ? [more(hidden), ...part(near)] : [...part(near), more(hidden)];
}

function argumentLines(call: CallItem): string[] {
  const { args } = withoutIds({ args: call.args });
  const text = JSON.stringify(args ?? {});
  return text === "{}" ? [] : [text, ""];
}

function diffRows(diff: string, language: string, { width, isOpen }: DrawOptions): string[] {
  // Of one file, the row has given the name.
  const hunks = diff.match(/^--- .*\n\+\+\+ /gm)?.length === 1 ? /^@@ .*/ms.exec(diff)?.[0] : diff;
  const paint = (rows: string[]) => highlightRows(rows, language);
  const rows = hunks ? diffLines(hunks.replace(/^\\ .*\n/gm, ""), width - 3, paint) : [];
  return isOpen || rows.length <= FOLDED_LINES.diff + 1
    ? rows
    : [...rows.slice(0, FOLDED_LINES.diff), more(rows.length - FOLDED_LINES.diff)];
}

export const more = (lines: number) => theme.muted(`⋮ ${counted(lines, "more line")} · ctrl+o`);
