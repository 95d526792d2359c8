import type { RunRecord } from "../../../protocol/records.ts";
import { addUsage, NO_USAGE, promptTokens, type Usage } from "../../../protocol/usage.ts";
import { allRuns, byFamily } from "../../../ui/paging.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Paragraph, Row } from "../../../ui/terminal/page.ts";
import { cost, counted, facts, figure, nestedName, tokens } from "../../../ui/terminal/page-words.ts";

const totalOf = (runs: RunRecord[]) => runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);

export const usagePage = ({ client, session: { sessionId } }: TerminalContext): Page => ({
  title: "Usage",
  isStaleAfter: ({ type }) => type === "usage.updated",
  async load() {
    const all = [...(await allRuns(client, sessionId)), ...(await allRuns(client, sessionId, "about"))];
    // A run that was charged nothing has no cost on record, which would make the sum unknown.
    const runs = byFamily(all).filter(({ usage }) => promptTokens(usage) + usage.outputTokens > 0);
    const byModel = [...Map.groupBy(runs, ({ model }) => model)];
    return {
      summary: runs.length > 0 ? summary(runs) : [],
      rows: [
        ...byModel.map(([model, own]) => usageRow("By model", model, model, totalOf(own))),
        ...runs.map((run) => usageRow("By run", run.runId, nestedName(run), run.usage)),
      ],
      empty: "No provider has reported any usage in this session yet.",
    };
  },
});

function summary(runs: RunRecord[]): Paragraph[] {
  const total = totalOf(runs);
  const priced = runs.filter(({ usage }) => usage.costUsd !== null);
  const isPartial = total.costUsd === null && priced.length > 0;
  const spent = isPartial ? `at least ${cost(totalOf(priced))}` : cost(total);
  return [
    { text: `${spent} · ${tokens(total)} · ${counted(runs.length, "run")}`, tone: "strong" },
    { text: "Costs are estimates, not a bill.", tone: "muted" },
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
