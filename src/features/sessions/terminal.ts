/** The slash commands that open, name, compact and export a session, and the pages of its context and usage. */

import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { extname, resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { ShortName } from "../../protocol/content.ts";
import type { RunRecord } from "../../protocol/records.ts";
import { addUsage, NO_USAGE, promptTokens, type Usage } from "../../protocol/usage.ts";
import type { Result } from "../../runtime/method-table.ts";
import { allRuns, byFamily } from "../../ui/paging.ts";
import { plain } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Paragraph, Row } from "../../ui/terminal/page.ts";
import { cost, counted, facts, figure, muted, nestedName, strong, tokens } from "../../ui/terminal/page-words.ts";
import { historyPage } from "./history-page.ts";
import { resume } from "./resume-page.ts";

export const mount: Mount = (context) => {
  context.addCommand("new", () => context.openSession());
  context.addCommand("resume", resume);
  context.addCommand("rename", rename);
  context.addCommand("add-dir", addDir);
  context.addCommand("compact", compact);
  context.addCommand("copy", copyAnswer);
  context.addCommand("export", exportSession);
  context.addTab("history", historyPage);
  context.addTab("context", contextPage);
  context.addTab("usage", usagePage);
};

async function rename({ client, session, note }: TerminalContext, name: string) {
  const problem = ShortName.safeParse(name).error?.issues[0]?.message;
  if (problem) throw new Error(`The name ${problem}. For example: /rename fix the parser`);
  const { title } = await client.call("sessions.rename", { sessionId: session.sessionId, name });
  note(`This session is now "${title}".`);
}

async function addDir({ session, note }: TerminalContext, dir: string) {
  // A folder that is dragged into a terminal arrives quoted, or with its spaces escaped.
  const path = /^(["'])(.*)\1$/.exec(dir)?.[2] ?? dir.replaceAll("\\ ", " ");
  if (!path) throw new Error("Name a folder. For example: /add-dir ../api");
  await session.configure({ addDirs: [...session.settings.addDirs, path] });
  note(`From the next run on, the work also takes in ${session.settings.addDirs.join(", ")}.`);
}

async function compact({ client, session: { sessionId }, note }: TerminalContext, focus: string) {
  const { compaction } = await client.call("sessions.compact", { sessionId, focus: focus || undefined });
  if (!compaction) note("There is nothing to summarise yet.");
}

function copyAnswer(context: TerminalContext) {
  const { lastAnswer } = context.session;
  if (!lastAnswer) throw new Error("There is no answer to copy yet.");
  // It may well be pasted into a terminal.
  context.copy(plain(lastAnswer));
  context.note("Copied the last answer.");
}

const formatOf = (word: string) =>
  (["markdown", "jsonl", "html"] as const).find((format) => format === word.toLowerCase().replace(/^md$/, "markdown"));

async function exportSession({ client, session, note }: TerminalContext, args: string) {
  const typed = args.replace(/^(["'])(.*)\1$/, "$2").replace(/^~(?=\/)/, homedir);
  const namesFile = typed !== "" && !formatOf(typed);
  const format = formatOf(namesFile ? extname(typed).slice(1) : typed || "md");
  if (!format) throw new Error("/export takes md, html or jsonl, or the name of a file that ends in one of them.");

  const { fileName, text } = await client.call("sessions.export", { sessionId: session.sessionId, format });
  const path = resolve(session.workingDirectory, namesFile ? typed : fileName);
  await writeFile(path, text, { flag: "wx", mode: 0o600 }).catch((error) => {
    const why = error.code === "EEXIST" ? `${path} already exists` : messageOf(error);
    throw new Error(`Nothing was written: ${why}. Name another file, as in /export notes.md`);
  });
  note(`Exported to ${path}`);
}

type Report = Result<"sessions.context">;
type ContextPart = Report["parts"][number];

const KINDS: Record<ContextPart["kind"], [label: string, meaning: string]> = {
  system: ["System prompt", "The same in every request, so a provider can cache it."],
  tool: ["Tools", "Each tool's description and schema, in every request."],
  section: ["Sections", "Instructions and facts that vary. One that changes is added again."],
  summary: ["Summary", "Stands for the history that was compacted."],
  messages: ["Messages", "What was said since the last compaction, with attachments."],
  reasoning: ["Reasoning", "Only its visible text is counted here."],
  calls: ["Tool calls", "The arguments that the model wrote."],
  results: ["Tool results", "What the tools gave back. /compact makes room."],
};

const BAR_CELLS = 10;

const sumOf = (parts: ContextPart[]) => parts.reduce((sum, part) => sum + part.estimatedTokens, 0);

const contextPage = ({ client, session }: TerminalContext): Page => ({
  title: "Context",
  isStaleAfter: ({ type, parentRunId }) => !parentRunId && (type === "usage.updated" || type === "compaction"),
  async load() {
    const context = await client.call("sessions.context", { sessionId: session.sessionId });
    const kinds = [...Map.groupBy(context.parts, ({ kind }) => kind)];
    return {
      summary: contextSummary(context),
      rows: kinds.map(([kind, parts]) => kindRow(kind, parts, sumOf(context.parts))),
    };
  },
});

function contextSummary({ tokens, reportedTokens, contextWindow, compactAt }: Report): Paragraph[] {
  const share = Math.round((100 * tokens) / contextWindow) || "<1";
  const used = `${tokens === reportedTokens ? "" : "~"}${figure(tokens)} of ${figure(contextWindow)} tokens (${share}%)`;
  const counted =
    reportedTokens && reportedTokens !== tokens ? ` The provider last counted ${figure(reportedTokens)}.` : "";
  return [strong(`${used} · compacts at ${figure(compactAt)}`), muted(`Figures with ~ are estimates.${counted}`)];
}

function kindRow(kind: ContextPart["kind"], parts: ContextPart[], whole: number): Row {
  const [label, meaning] = KINDS[kind];
  const filled = Math.round((BAR_CELLS * sumOf(parts)) / whole);
  const named = parts.flatMap(({ name, count, estimatedTokens }) =>
    name === null
      ? []
      : { lead: `${`~${figure(estimatedTokens)}`.padStart(8)}  `, text: count > 1 ? `${name} ×${count}` : name },
  );
  return {
    id: kind,
    label,
    note: `~${figure(sumOf(parts))} ${"━".repeat(filled).padEnd(BAR_CELLS, "·")}`,
    keywords: parts.map(({ name }) => name).join(" "),
    detail: () => [muted(meaning), ...named],
  };
}

const totalOf = (runs: RunRecord[]) => runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);

const usagePage = ({ client, session: { sessionId } }: TerminalContext): Page => ({
  title: "Usage",
  isStaleAfter: ({ type }) => type === "usage.updated",
  async load() {
    const all = [...(await allRuns(client, sessionId)), ...(await allRuns(client, sessionId, "about"))];
    // A run that was charged nothing has no cost on record, which would make the sum unknown.
    const runs = byFamily(all).filter(({ usage }) => promptTokens(usage) + usage.outputTokens > 0);
    const byModel = [...Map.groupBy(runs, ({ model }) => model)];
    return {
      summary: runs.length > 0 ? usageTotals(runs) : [],
      rows: [
        ...byModel.map(([model, own]) => usageRow("By model", model, model, totalOf(own))),
        ...runs.map((run) => usageRow("By run", run.runId, nestedName(run), run.usage)),
      ],
      empty: "No provider has reported any usage in this session yet.",
    };
  },
});

function usageTotals(runs: RunRecord[]): Paragraph[] {
  const total = totalOf(runs);
  const priced = runs.filter(({ usage }) => usage.costUsd !== null);
  const isPartial = total.costUsd === null && priced.length > 0;
  const spent = isPartial ? `at least ${cost(totalOf(priced))}` : cost(total);
  return [
    strong(`${spent} · ${tokens(total)} · ${counted(runs.length, "run")}`),
    muted("Costs are estimates, not a bill."),
  ];
}

const usageRow = (group: string, id: string, label: string, usage: Usage): Row => ({
  id,
  group,
  label,
  note: cost(usage),
  detail: () =>
    facts({
      "New input": figure(usage.inputTokens),
      "Cache read": `${figure(usage.cacheReadTokens)} (${Math.round((100 * usage.cacheReadTokens) / (promptTokens(usage) || 1))}% of input)`,
      "Cache write": figure(usage.cacheWriteTokens),
      Output: figure(usage.outputTokens),
      Cost: usage.costUsd === null ? `Unknown. Give the model a price under "models" in config.json.` : cost(usage),
    }),
});
