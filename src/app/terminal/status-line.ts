/** The line under the composer: the model, the mode, usage and the folder. */
import { homedir } from "node:os";
import { basename } from "node:path";
import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { plainLine } from "../../ui/plain.ts";
import type { Mode, SessionView } from "../../ui/terminal/context.ts";
import { cut, joinWithDots, pad, statelessComponent } from "../../ui/terminal/lines.ts";
import { type Style, theme } from "../../ui/terminal/theme.ts";
import { type TUI, visibleWidth } from "../../ui/terminal/tui.ts";
import type { App } from "./app.ts";

/** With no run, `fast` shimmers for this long after a key, and then rests. */
const SHIMMER_MS = 3_000;
const CHANGES_FACTS: RunEvent["type"][] = ["usage.updated", "compaction", "tool.completed", "run.settled"];
/** A run may take hundreds of steps in a second. */
const REREAD_MS = 200;

/** In reverse, so that it stands out with no colour too. */
const badge = (color: Style, words: string) => color(theme.inverse(theme.bold(` ${words} `)));

const MODE_COLORS: Record<Mode, Style> = { ask: theme.faint, auto: theme.faint, plan: theme.cyan, full: theme.red };

const MODES: Record<Mode, () => string> = {
  ask: () => "ask",
  auto: () => theme.green("auto"),
  plan: () => theme.cyan("plan"),
  full: () => badge(theme.red, "Full Permission"),
};

export function mountStatusLine(app: App) {
  let isDue = false;
  function reread() {
    if (isDue) return;
    isDue = true;
    setTimeout(async () => {
      isDue = false;
      const { session } = app;
      session.facts = await readFacts(app.client, session).catch(() => session.facts);
      app.render();
    }, REREAD_MS).unref();
  }
  app.onEvent(({ type }) => CHANGES_FACTS.includes(type) && reread());
  // The branch may have been switched in another window.
  app.tty.keyboard.onFocus = reread;
  app.screen.status.component = statelessComponent((width) => {
    const lines = layOut(parts(app, width, true), place(app, width), width);
    // A decision needs the room more than the figures and the folder do.
    return lines.length > 1 && app.screen.hasDock ? layOut(parts(app, width, false), [""], width) : lines;
  });
  app.composer.borderColor = (text) => MODE_COLORS[app.session.run?.mode === "full" ? "full" : app.session.mode](text);
}

function parts(app: App, width: number, hasFigures: boolean): string[] {
  const { settings, mode, run, facts } = app.session;
  const model = settings.model?.slice(width < 100 ? settings.model.indexOf("/") + 1 : 0);
  const { sandbox } = facts.workspace ?? {};
  const { costUsd } = facts.usage;
  return [
    model ? theme.muted(plainLine(model, width - 4)) : theme.yellow("no model"),
    settings.effort && theme.muted(settings.effort),
    settings.fastMode && fast(app),
    // A live run cannot enter or leave plan mode, or gain Full Permission.
    run?.mode && run.mode !== mode ? `${MODES[run.mode]()}${theme.muted(", next ")}${MODES[mode]()}` : MODES[mode](),
    sandbox === "reduced" && badge(theme.yellow, "Reduced sandbox"),
    sandbox === "none" && badge(theme.red, "No sandbox"),
    hasFigures && contextShare(facts.usage),
    hasFigures && costUsd !== null && theme.muted(costUsd > 0 && costUsd < 0.005 ? "<$0.01" : `$${costUsd.toFixed(2)}`),
    ...app.statusItems.map((item) => item()),
  ].filter((part): part is string => !!part);
}

function fast({ session, tty, tui }: App): string {
  const moves = session.run?.status === "running" || performance.now() - tty.keyboard.lastKeyAt < SHIMMER_MS;
  const glint = moves ? (animate(tui) % 10) - 2 : -Infinity;
  const letters = [..."fast"].map((letter, at) => {
    if (at === glint) return theme.bold(theme.yellow(letter));
    return Math.abs(at - glint) > 1 ? theme.orange(letter) : theme.yellow(letter);
  });
  return `${theme.orange("⚡")} ${letters.join("")}`;
}

function contextShare({ contextTokens, contextWindow }: Facts["usage"]): string | undefined {
  if (contextTokens === null || !contextWindow) return undefined;
  const percent = Math.ceil((100 * contextTokens) / contextWindow);
  return (percent >= 80 ? theme.yellow : theme.muted)(`${percent}% context`);
}

/** The longer form first. */
function place({ session: { workingDirectory, facts } }: App, width: number): string[] {
  const fromHome = `${workingDirectory}/`.startsWith(`${homedir()}/`)
    ? workingDirectory.replace(homedir(), "~")
    : workingDirectory;
  const branch = facts.workspace?.branch;
  return [fromHome, basename(workingDirectory)].map((folder) =>
    joinWithDots([folder, branch].map((words) => words && theme.muted(plainLine(words, width)))),
  );
}

/** On one line where that fits. Nothing is left out to make it. */
function layOut(parts: string[], places: string[], width: number): string[] {
  const room = width - 3;
  const lines: string[] = [];
  for (const part of parts) {
    const joined = joinWithDots([lines.at(-1), part]);
    if (lines.length > 0 && visibleWidth(joined) <= room) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  const last = lines.at(-1) ?? "";
  const beside = places.find((place) => visibleWidth(last + place) + (place ? 3 : 0) <= room);
  if (beside !== undefined) lines[lines.length - 1] = pad(last, room - visibleWidth(beside)) + beside;
  else lines.push(places.find((place) => visibleWidth(place) <= room) ?? places.at(-1) ?? "");
  return lines.map((line) => cut(`  ${line}`, width));
}

// An animation asks for the next frame as it is drawn, so no timer runs while nothing on screen moves.

const FRAME_MS = 90;

let isAsked = false;

/** Returns the number of this frame. */
export function animate(tui: TUI): number {
  const draw = () => {
    isAsked = false;
    tui.requestRender();
  };
  if (!isAsked) setTimeout(draw, FRAME_MS);
  isAsked = true;
  return Math.floor(performance.now() / FRAME_MS);
}

/** What the status line says that no event carries. */
interface Facts {
  usage: Result<"sessions.usage">;
  workspace?: Result<"workspace.status"> | undefined;
}

export const NO_FACTS: Facts = { usage: { costUsd: null, contextTokens: null, contextWindow: null } };

export async function readFacts(client: Client, { sessionId, workingDirectory: cwd }: SessionView): Promise<Facts> {
  const usage = await client.call("sessions.usage", { sessionId });
  // A session whose folder is gone can still be read.
  return { usage, workspace: await client.call("workspace.status", { cwd }).catch(() => undefined) };
}
