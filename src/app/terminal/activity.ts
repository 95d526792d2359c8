/** Between the transcript and the composer: the checklist, queued messages, progress, and a suggested next step. */

import type { ChecklistItem } from "../../protocol/records.ts";
import { inMode } from "../../ui/approval-words.ts";
import { countDone, duration } from "../../ui/conversation-words.ts";
import { plainLine } from "../../ui/plain.ts";
import { cut, joinWithDots, paintHint, wrapBeside } from "../../ui/terminal/lines.ts";
import { theme } from "../../ui/terminal/theme.ts";
import type { KeyId } from "../../ui/terminal/tui.ts";
import type { App } from "./app.ts";
import { animate } from "./status-line.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_WAITING_ROWS = 3;

export function mountActivity(app: App) {
  let suggestionRow = Infinity;
  app.screen.activity.component = {
    render(width) {
      const { waiting } = app.session;
      const { checklist } = app.session.conversation;
      const { rows } = app.tui.terminal;
      // A decision needs the room. With no gap, the item would read as the output of the call that waits.
      if (app.screen.hasDock) return checklistRows(checklist, width, 1).flatMap((row) => ["", row]);
      const list = checklistRows(checklist, width, (rows - 8) >> 2);
      const mark = app.session.run ? " · waiting" : "";
      const row = (text: string) => theme.muted(cut(`› ${plainLine(text, width - 12)}${mark}`, width));
      const steering = waiting.slice(-MAX_WAITING_ROWS).map(row);
      const above = ["", ...steering, ...progressRow(app, width), ...list, ...queueRows(app, width)];
      const suggestion = suggestionOf(app);
      if (suggestion?.why) above.push(...wrapBeside("  ", suggestion.why, width));
      suggestionRow = suggestion ? above.length : Infinity;
      if (!suggestion) return above;
      const button = `  ${theme.blue(theme.inverse(` ${suggestion.label} `))} ${theme.muted([suggestion.key, suggestion.aside].filter(Boolean).join(" · "))}`;
      return [...above, button];
    },
    handleMouse({ type, x, y }) {
      const suggestion = suggestionOf(app);
      if (type !== "click" || y !== suggestionRow || !suggestion || x > suggestion.label.length + 3) return undefined;
      app.attempt(suggestion.take);
      return { handled: true };
    },
    invalidate() {},
  };
}

function queueRows({ queue, composer }: App, width: number): string[] {
  const { drafts, isBusy } = queue;
  if (drafts.length === 0) return [];
  const count = isBusy ? theme.muted(`${drafts.length} queued`) : theme.yellow(`${drafts.length} queued, not sent`);
  const keys = composer.isEmpty ? [...(isBusy ? [] : ["tab sends"]), "↑ edits", "ctrl+x drops"] : [];
  return [
    ...drafts.slice(0, MAX_WAITING_ROWS).map(({ text }) => `  ${theme.muted("↳")} ${plainLine(text, width - 4)}`),
    cut(`    ${joinWithDots([count, ...keys.map(paintHint)])}`, width),
  ];
}

function progressRow({ session: { run }, transcript, tui }: App, width: number): string[] {
  if (!run) return [];
  if (run.status.startsWith("waiting")) return [cut(`${theme.orange("?")} Waiting for an answer`, width)];
  const last = transcript.conversation.items.at(-1);
  const isThinking = last?.kind === "reasoning" && last.since;
  const doing = { request: isThinking ? "Thinking" : "Working", command: "Running", compaction: "Summarising" };
  const facts = [duration(Math.max(0, Date.now() - run.startedAt)), "esc interrupts"].map((fact) => theme.muted(fact));
  const spinner = theme.orange(SPINNER.charAt(animate(tui) % SPINNER.length));
  const retryInMs = (run.retryAt ?? 0) - Date.now();
  const label = retryInMs > 0 ? `Waiting for the provider, retrying in ${duration(retryInMs + 999)}` : doing[run.kind];
  return [cut(`${spinner} ${joinWithDots([label, ...facts])}`, width)];
}

/** With too little room, the items from the current one on. */
function checklistRows(items: ChecklistItem[], width: number, height: number): string[] {
  const firstOpen = items.findIndex(({ status }) => status !== "done");
  if (firstOpen < 0) return [];
  const inProgress = items.findIndex(({ status }) => status === "in_progress");
  const current = Math.max(firstOpen, inProgress);
  const count = `${countDone(items)} of ${items.length} done`;
  const fitsAll = items.length <= height;
  const room = Math.max(1, height);
  const from = Math.max(0, Math.min(current - (room > 2 ? 1 : 0), items.length - room));
  return items.slice(from, from + room).map(({ status, text }, index, shown) => {
    const aside = !fitsAll && index === shown.length - 1 ? `  ${count}` : "";
    const words = plainLine(text, Math.max(1, width - 4 - aside.length));
    const row = {
      done: `${theme.green("✓")} ${theme.muted(words)}`,
      in_progress: `${theme.orange("▸")} ${theme.bold(words)}`,
      pending: `${theme.muted("○")} ${words}`,
    }[status];
    return `  ${row}${theme.muted(aside)}`;
  });
}

// The one next step that a single key takes, while the draft is empty.

interface Suggestion {
  label: string;
  why?: string;
  /** Shown after the key. */
  aside?: string;
  key: KeyId;
  take(): unknown;
}

export function suggestionOf(app: App): Suggestion | undefined {
  const { session } = app;
  const { blockedCommand } = session;
  if (session.run || !app.composer.isEmpty || app.screen.hasDock || !app.composer.focused) return undefined;
  if (!session.settings.model) return { label: "Sign in", key: "enter", take: () => app.commands.run("/login") };
  if (blockedCommand) {
    const take = () => session.runCommand(blockedCommand, "outside");
    // Not Enter, nor any key that a shell's habits would press.
    return { why: "The sandbox may have stopped it.", label: "Run it again outside", key: "ctrl+t", take };
  }
  if (!session.conversation.stoppedRunId) return undefined;
  return { label: "Continue", key: "enter", aside: inMode(session.continuedMode), take: session.continue };
}
