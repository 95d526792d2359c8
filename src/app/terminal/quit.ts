/** Quitting with runs that are live: the question, and the words that say how to come back. */
import { counted } from "../../lib/text.ts";
import type { RunRecord } from "../../protocol/records.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";
import type { Row } from "../../ui/terminal/page.ts";
import { theme } from "../../ui/terminal/theme.ts";
import type { LiveSession } from "./session.ts";

/** What becomes of the terminal's own runs. */
export type Leaving = "keep" | "stop";

/** Undefined if the person would rather stay. */
export async function askToQuit(context: TerminalContext): Promise<Leaving | undefined> {
  const { runs } = await context.client.call("host.runs", {});
  if (runs.length === 0) return "stop";

  let chosen: Leaving | undefined;
  const them = runs.length === 1 ? "it" : "them";
  const row = (id: Leaving, label: string, detail: string): Row => ({
    id,
    label,
    detail: () => [detail],
    actions: [
      {
        key: "enter",
        label: "quit",
        run(viewer) {
          chosen = id;
          viewer.close();
        },
      },
    ],
  });
  const rows = [
    row("keep", `Keep ${them} running`, "The work goes on in the background. /ps brings you back next time."),
    row("stop", `Stop ${them}`, "You can resume the session and continue later."),
  ];
  const summary = [
    {
      text: runs.length === 1 ? "A run is still live:" : `${runs.length} runs are still live:`,
      tone: "strong" as const,
    },
    ...runs.map(({ goal }) => ({ lead: "› ", text: plainLine(goal, 100) })),
  ];
  await context.showPage({ title: "Quit", filter: "none", load: () => ({ rows, summary }) }).closed;
  return chosen;
}

interface Left {
  session: LiveSession | undefined;
  /** The runs that go on. */
  live: RunRecord[];
  queued: number;
}

export function farewell({ session, live, queued }: Left, sendsQueue: boolean, accountState: string | undefined) {
  const state = accountState ? ` --account-state ${plain(Bun.$.escape(accountState))}` : "";
  const lines = live.flatMap(({ runId, goal }) => [
    `${theme.muted("Still running:")} ${plainLine(goal, 60)}`,
    `${theme.muted("To come back:")} xagent attach ${runId}${state}`,
  ]);
  if (session && !live.some(({ sessionId }) => sessionId === session.sessionId)) {
    const answer = plain(session.lastAnswer).trim();
    lines.unshift(
      `${answer && `${answer}\n\n`}${theme.muted("To resume:")} xagent --session ${session.sessionId}${state}`,
    );
  }
  const fate = sendsQueue ? "sent when the run has finished" : "kept with the session";
  if (queued > 0) lines.push(`${theme.muted("Queued:")} ${counted(queued, "message")}, ${fate}`);
  return lines.map((line) => `${line}\n`).join("");
}
