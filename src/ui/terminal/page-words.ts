/** How pages put figures, runs and records in words. */

import { basename } from "node:path";
import { counted as countedAs } from "../../lib/text.ts";
import type { RunRecord, Status } from "../../protocol/records.ts";
import type { FileProblem } from "../../protocol/trust.ts";
import { promptTokens, type Usage } from "../../protocol/usage.ts";
import { dollars } from "../words.ts";
import type { Paragraph, Row } from "./page.ts";

export const figure = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string) => countedAs(count, noun, figure(count));

export const cost = ({ costUsd }: Usage) => (costUsd === null ? "cost unknown" : dollars(costUsd));

export const tokens = (usage: Usage) => `${figure(promptTokens(usage))} in, ${figure(usage.outputTokens)} out`;

export const tokensAndCost = (usage: Usage) => `${tokens(usage)}, ${cost(usage)}`;

export function ago(iso: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(iso)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} d ago`;
}

/** Names and values in two columns. A fact with no value is left out. */
export function facts(all: Record<string, string | null | undefined | false>): Paragraph[] {
  const known = Object.entries(all).flatMap(([name, text]) => (text ? { name, text } : []));
  const width = Math.max(...known.map(({ name }) => name.length)) + 2;
  return known.map(({ name, text }) => ({ lead: name.padEnd(width), text }));
}

/** Text under a heading, after a blank line, or nothing if there is no text. */
export const titled = (heading: string, text: Paragraph | null | undefined): Paragraph[] =>
  text ? ["", strong(heading), text] : [];

export const markdown = (text: string | null | undefined): Paragraph | undefined =>
  text ? { text, format: "markdown" } : undefined;

/** A record from a model or the store. What is short stands beside its name, and the rest under it. */
export function fieldsOf(record: object): Paragraph[] {
  const fields = Object.entries(record).flatMap(([name, value]): [string, string][] =>
    value === null ? [] : [[name, typeof value === "string" ? value : JSON.stringify(value, null, 2)]],
  );
  const { short = [], long = [] } = Object.groupBy(fields, ([, text]) => (text.includes("\n") ? "long" : "short"));
  return [...facts(Object.fromEntries(short)), ...long.flatMap(([name, text]) => titled(name, text))];
}

export const strong = (text: string): Paragraph => ({ text, tone: "strong" });
export const muted = (text: string): Paragraph => ({ text, tone: "muted" });
export const warning = (text: string): Paragraph => ({ text, tone: "warning" });

export const MARKS = {
  good: { text: "✓", tone: "success" },
  warning: { text: "!", tone: "warning" },
  bad: { text: "✗", tone: "error" },
  current: { text: "●", tone: "accent" },
  idle: { text: "·", tone: "muted" },
} satisfies Record<string, Row["mark"]>;

export const STATUS_MARKS: Record<Status, Row["mark"]> = {
  running: MARKS.current,
  waiting_for_approval: { text: "?", tone: "warning" },
  waiting_for_answer: { text: "?", tone: "warning" },
  completed: MARKS.good,
  interrupted: MARKS.warning,
  failed: MARKS.bad,
};

export function runName({ kind, title, goal, resumedFromRunId }: RunRecord): string {
  // Its request names the run by its id.
  if (kind === "reflection") return "Reflection on a run";
  if (kind !== "main") return `${kind.charAt(0).toUpperCase()}${kind.slice(1).replace("_", " ")}: ${goal}`;
  const name = title ?? (goal || "Compaction");
  return resumedFromRunId ? `Continued: ${name}` : name;
}

export const nestedName = (run: RunRecord) => `${run.parentRunId ? "↳ " : ""}${runName(run)}`;

export const problemRow = ({ path, problem }: FileProblem): Row => ({
  id: `${path} ${problem}`,
  group: "Not loaded",
  mark: MARKS.bad,
  label: basename(path),
  about: problem,
  detail: () => facts({ Problem: problem, File: path }),
});
