/** /trust, which also opens by itself when a project or a plugin wants to start something new. */

import type { TrustItem } from "../../protocol/trust.ts";
import { pathFrom } from "../../ui/conversation-words.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction } from "../../ui/terminal/page.ts";
import { MARKS, problemRow, warning } from "../../ui/terminal/page-words.ts";
import { trustAction, trustDetail } from "../../ui/terminal/trust-actions.ts";
import { describeTrust, isTrusted, itemTitle } from "../../ui/trust-words.ts";

export const mount: Mount = (context) => {
  context.addTab("trust", trustPage);
  promptForTrust(context);
};

/** `onDecided` is called when a load finds nothing left to decide. */
const trustPage = (context: TerminalContext, onDecided?: () => void): Page => ({
  title: "Trust",
  async load() {
    const { items, problems } = await context.client.call("trust.list", { cwd: context.session.workingDirectory });
    const undecided = items.filter(({ trust }) => trust === "undecided");
    if (undecided.length === 0) onDecided?.();
    const asks = "This project or a plugin wants to start programs. None runs until you trust it. Esc decides later.";
    // The page opens on its first row, so that row must be what the person is asked about.
    const listed = undecided.length === 1 ? [...new Set([...undecided, ...items])] : items;
    return {
      summary: undecided.length > 0 ? [warning(asks)] : [],
      empty: "No project or plugin here declares a hook or an MCP server.",
      rows: [
        ...(undecided.length > 1 ? [everythingRow(context, undecided)] : []),
        ...listed.map((item) => itemRow(context, item)),
        ...problems.map(problemRow),
      ],
    };
  },
});

const everythingRow = (context: TerminalContext, items: TrustItem[]): Row => ({
  id: "everything",
  mark: MARKS.warning,
  label: `All ${items.length} that are new`,
  actions: [trustAction(context, items), decline(context, items)],
  detail: () => items.flatMap((item) => [...trustDetail(item), ""]),
});

const itemRow = (context: TerminalContext, item: TrustItem): Row => ({
  id: item.id,
  // A heading is cut at its end, where the file's name is.
  group: pathFrom(context.session.workingDirectory, item.path),
  mark: isTrusted(item) ? MARKS.good : item.trust === "declined" ? MARKS.idle : MARKS.warning,
  label: itemTitle(item),
  note: describeTrust(item),
  keywords: item.content,
  actions: [
    ...(item.trust === "trusted" ? [] : [trustAction(context, [item])]),
    ...(item.sandboxed ? [trustAction(context, [item], true)] : []),
    ...(item.trust === "declined" ? [] : [decline(context, [item])]),
  ],
  detail: () => trustDetail(item),
});

const decline = ({ client, session }: TerminalContext, items: TrustItem[]): RowAction => ({
  key: "ctrl+x",
  label: "decline",
  run: () => client.call("trust.revoke", { cwd: session.workingDirectory, ids: items.map(({ id }) => id) }),
  done: "Declined. You are asked again only if it changes.",
});

/** Opens the page when there is something new on it: as a session comes on screen, and after a run skipped it. */
function promptForTrust(context: TerminalContext) {
  const shown = new Set<string>();
  let skipped = false;

  async function review() {
    const { client, session } = context;
    // Whatever breaks this breaks a run too, and is reported there.
    const list = await client.call("trust.list", { cwd: session.workingDirectory }).catch(() => undefined);
    const fresh = list?.items.filter(({ id, trust }) => trust === "undecided" && !shown.has(id)) ?? [];
    // It must not take the keys from somebody who is typing, in the draft or in a page.
    if (fresh.length === 0 || session !== context.session || context.draft !== "" || context.hasPage) return;
    for (const { id } of fresh) shown.add(id);
    const viewer = context.showPage(
      trustPage(context, () => {
        viewer.close();
        context.note("You are asked again only if something changes. /trust shows what you decided.");
      }),
    );
    await viewer.closed;
  }

  // The first run should have the project's hooks, so it waits for the answer.
  context.onSession(() => context.delayFirstPrompt(review()));
  context.onEvent((event) => {
    skipped ||= event.type === "notice" && event.code === "untrusted";
    if (!skipped || event.type !== "run.settled" || event.parentRunId) return;
    skipped = false;
    context.attempt(review);
  });
}
