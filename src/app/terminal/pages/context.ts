import type { Result } from "../../../runtime/method-table.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Paragraph, Row } from "../../../ui/terminal/page.ts";
import { figure } from "../../../ui/terminal/page-words.ts";

type Report = Result<"sessions.context">;
type Part = Report["parts"][number];

const KINDS: Record<Part["kind"], [label: string, meaning: string]> = {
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

const sumOf = (parts: Part[]) => parts.reduce((sum, part) => sum + part.estimatedTokens, 0);

export const contextPage = ({ client, session }: TerminalContext): Page => ({
  title: "Context",
  isStaleAfter: ({ type, parentRunId }) => !parentRunId && (type === "usage.updated" || type === "compaction"),
  async load() {
    const { sessionId, model, account, variant } = session.terms;
    const context = await client.call("sessions.context", { sessionId, model, account, variant });
    const kinds = [...Map.groupBy(context.parts, ({ kind }) => kind)];
    return {
      summary: summary(context),
      rows: kinds.map(([kind, parts]) => kindRow(kind, parts, sumOf(context.parts))),
    };
  },
});

function summary({ tokens, reportedTokens, contextWindow, compactAt }: Report): Paragraph[] {
  const share = Math.round((100 * tokens) / contextWindow) || "<1";
  const used = `${tokens === reportedTokens ? "" : "~"}${figure(tokens)} of ${figure(contextWindow)} tokens (${share}%)`;
  const counted =
    reportedTokens && reportedTokens !== tokens ? ` The provider last counted ${figure(reportedTokens)}.` : "";
  return [
    { text: `${used} · compacts at ${figure(compactAt)}`, tone: "strong" },
    { text: `Figures with ~ are estimates.${counted}`, tone: "muted" },
  ];
}

function kindRow(kind: Part["kind"], parts: Part[], whole: number): Row {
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
    detail: () => [{ text: meaning, tone: "muted" }, ...named],
  };
}
