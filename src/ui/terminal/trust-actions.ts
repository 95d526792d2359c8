/** Shows what a hook or a server would run, and asks the user to trust it. Several pages offer this. */

import type { TrustItem } from "../../protocol/trust.ts";
import { exactly } from "../plain.ts";
import { describeAccess, itemTitle, UNCONFINED_WARNING } from "../trust-words.ts";
import type { TerminalContext } from "./context.ts";
import { confirm, type Paragraph, type RowAction, type ViewerControls } from "./page.ts";
import { muted, strong, warning } from "./page-words.ts";

export function trustAction({ client, session }: TerminalContext, items: TrustItem[], unconfined = false): RowAction {
  async function run(viewer: ViewerControls) {
    const question: Paragraph[] = unconfined
      ? [warning("Let this run outside the sandbox?"), UNCONFINED_WARNING]
      : [warning("Let this run?")];
    const shown = items.flatMap((item) => ["", ...trustDetail(unconfined ? { ...item, sandboxed: false } : item)]);
    if (!(await confirm(viewer, [...question, ...shown], { mustBeRead: true }))) return;
    await client.call("trust.grant", { cwd: session.workingDirectory, ids: items.map(({ id }) => id), unconfined });
    viewer.say("Trusted, from the next run and until it changes.");
  }
  if (unconfined) return { key: "ctrl+y", label: "trust as unconfined", run };
  return { key: "enter", label: items[0]?.trust === "unconfined" ? "put back in the sandbox" : "trust", run };
}

/** Each line of the content is marked, so that none can pass for xagent's own. */
export const trustDetail = (item: TrustItem): Paragraph[] => [
  strong(exactly(itemTitle(item))),
  ...exactly(item.content)
    .split("\n")
    .map((text) => ({ lead: "│ ", text })),
  muted(exactly(`From ${item.path} · ${describeAccess(item)}`)),
];
