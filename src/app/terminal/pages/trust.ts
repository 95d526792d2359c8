import type { TrustItem } from "../../../protocol/trust.ts";
import { exactly } from "../../../ui/plain.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import {
  confirm,
  type Page,
  type Paragraph,
  type Row,
  type RowAction,
  type ViewerControls,
} from "../../../ui/terminal/page.ts";
import { MARKS, problemRow } from "../../../ui/terminal/page-words.ts";
import { isTrusted, itemTitle, reach, standing, UNCONFINED_WARNING } from "../../../ui/trust-words.ts";

/** `onDecided` is called when a load finds nothing left to decide. */
export const trustPage = (context: TerminalContext, onDecided?: () => void): Page => ({
  title: "Trust",
  async load() {
    const { items, problems } = await context.client.call("trust.list", { cwd: context.session.workingDirectory });
    const undecided = items.filter(({ trust }) => trust === "undecided");
    if (undecided.length === 0) onDecided?.();
    const asks = "This project or a plugin wants to start programs. None runs until you trust it. Esc decides later.";
    return {
      summary: undecided.length > 0 ? [{ text: asks, tone: "warning" }] : [],
      empty: "No project or plugin here declares a hook or an MCP server.",
      rows: [
        ...(undecided.length > 1 ? [everythingRow(context, undecided)] : []),
        ...items.map((item) => itemRow(context, item)),
        ...problems.map(problemRow),
      ],
    };
  },
});

/** Each line of the content is marked, so that none can pass for xagent's own. */
export const itemDetail = (item: TrustItem): Paragraph[] => [
  { text: exactly(itemTitle(item)), tone: "strong" },
  ...exactly(item.content)
    .split("\n")
    .map((text) => ({ lead: "│ ", text })),
  { text: exactly(`From ${item.path} · ${reach(item)}`), tone: "muted" },
];

const everythingRow = (context: TerminalContext, items: TrustItem[]): Row => ({
  id: "everything",
  mark: MARKS.warning,
  label: `All ${items.length} that are new`,
  actions: [grant(context, items), decline(context, items)],
  detail: () => items.flatMap((item) => [...itemDetail(item), ""]),
});

const itemRow = (context: TerminalContext, item: TrustItem): Row => ({
  id: item.id,
  group: item.path,
  mark: isTrusted(item) ? MARKS.good : item.trust === "declined" ? MARKS.idle : MARKS.warning,
  label: itemTitle(item),
  note: standing(item),
  keywords: item.content,
  actions: [
    ...(item.trust === "trusted" ? [] : [grant(context, [item])]),
    ...(item.sandboxed ? [grant(context, [item], true)] : []),
    ...(item.trust === "declined" ? [] : [decline(context, [item])]),
  ],
  detail: () => itemDetail(item),
});

export function grant({ client, session }: TerminalContext, items: TrustItem[], unconfined = false): RowAction {
  async function run(viewer: ViewerControls) {
    const question: Paragraph[] = unconfined
      ? [{ text: "Let this run outside the sandbox?", tone: "warning" }, UNCONFINED_WARNING]
      : [{ text: "Let this run?", tone: "warning" }];
    const shown = items.flatMap((item) => ["", ...itemDetail(unconfined ? { ...item, sandboxed: false } : item)]);
    if (!(await confirm(viewer, [...question, ...shown], { mustBeRead: true }))) return;
    await client.call("trust.grant", { cwd: session.workingDirectory, ids: items.map(({ id }) => id), unconfined });
    viewer.say("Trusted, from the next run and until it changes.");
  }
  if (unconfined) return { key: "ctrl+y", label: "trust as unconfined", run };
  return { key: "enter", label: items[0]?.trust === "unconfined" ? "put back in the sandbox" : "trust", run };
}

const decline = ({ client, session }: TerminalContext, items: TrustItem[]): RowAction => ({
  key: "ctrl+x",
  label: "decline",
  async run(viewer) {
    await client.call("trust.revoke", { cwd: session.workingDirectory, ids: items.map(({ id }) => id) });
    viewer.say("Declined. You are asked again only if it changes.");
  },
});
