/** What a feature's terminal.ts is given: all that a slash command, a page or another part of the terminal can do. */

import type { RunEvent } from "../../protocol/events.ts";
import type { SessionRecord, SessionSettings } from "../../protocol/records.ts";
import type { Route, Routes } from "../../protocol/routes.ts";
import type { Client } from "../../runtime/client.ts";
import type { Params, Result } from "../../runtime/method-table.ts";
import type { Note } from "../conversation.ts";
import type { Page, RowAction, ViewerControls } from "./page.ts";
import type { Component, TUI } from "./tui.ts";

/** Called once at launch, before the first session is announced. It adds the feature's commands, tabs and listeners. */
export type Mount = (context: TerminalContext) => void;

declare module "../../runtime/feature.ts" {
  interface Feature {
    /** Loaded just after the first frame, so that a page opens before the keys that were typed after its command arrive. */
    terminal?: () => Promise<{ mount: Mount }>;
  }
}

/** Handles a slash command. A failure becomes a note in the transcript. */
export type CommandHandler<Returns = unknown> = (context: TerminalContext, args: string) => Returns;

export type Mode = "ask" | "auto" | "plan" | "full";

/** The conversation on screen. It is replaced whole, so read `context.session` each time. */
export interface SessionView extends Pick<SessionRecord, "sessionId" | "workingDirectory" | "workspaceRoot"> {
  /** What the next run will have, flags included. `model` is null when none is set up. */
  readonly settings: Result<"sessions.settings">;
  readonly mode: Mode;
  /** For a method that starts a run here. The flags that widen a run are not stored with the session. */
  readonly runParams: Pick<Params<"sessions.run">, "permission" | "allow" | "addDirs"> & {
    sessionId: string;
    attended: true;
  };
  /** The top-level run that is live, whichever process drives it. */
  readonly liveRunId: string | null;
  readonly lastAnswer: string;
  /** Stores the change, shows the runtime's notices about it, and rereads `settings`. With none it only rereads. */
  configure(change?: SessionSettings): Promise<void>;
  /** Stores --auto and --add-dir too, so that another client's runs have them. Never --allow or --full-permission. */
  shareFlags(): Promise<void>;
  setMode(mode: Mode): Promise<void>;
  /** Starts a run, or steers the live one. `files` are attached. */
  send(prompt: string, files?: string[]): Promise<void>;
  /** Goes on from the latest run, if it stopped. */
  continue(): Promise<void>;
}

export interface Completion {
  /** What goes into the draft. */
  value: string;
  label: string;
  description?: string | undefined;
}

export type CompletionSource = (query: string) => Completion[] | Promise<Completion[]>;

export interface Overlay {
  title: string;
  /** It is drawn anew after each `render()`, and scrolls if it is long. Its text must be clean. */
  body: Component;
  /** Called when Esc, Ctrl+C, another overlay or another session closes it. */
  onClose?(): void;
}

export interface TerminalContext {
  readonly client: Client;
  /** For `terminal.rows`, and for a pi-tui component that needs it. */
  readonly tui: TUI;
  readonly session: SessionView;

  /** Says what a slash command from feature.ts does. */
  addCommand(name: string, run: CommandHandler): void;
  /** The same, for a command that opens a tab of the page viewer. `subpage` opens under it if there are arguments. */
  addTab(name: string, page: (context: TerminalContext) => Page, subpage?: CommandHandler<Page>): void;
  /** Opens the page viewer on a page of its own, or on one of `tabs`. */
  showPage(page: Page, tabs?: Page[]): ViewerControls & { closed: Promise<void> };
  /** Whether something covers the conversation. */
  readonly hasPage: boolean;
  /** Every slash command that works here, templates and skills too. */
  listCommands(): Promise<Routes>;
  /** The features' slash commands, also those that are turned off. */
  readonly builtInCommands: Route[];
  /** The prompt from the command line is sent only after this has settled. */
  delayFirstPrompt(until: Promise<void>): void;

  /** The current session's new events, its children's too, after `session` has taken them in. Returns a function to stop. */
  onEvent(listener: (event: RunEvent) => void): () => void;
  /** Called each time a session comes on screen, the first one too. */
  onSession(listener: () => void): () => void;
  /** Called after any page has closed. */
  onPageClose(listener: () => void): () => void;
  /** Puts a stored session on screen, or a new one: in `cwd`, or where the present one is. */
  openSession(sessionId?: string, cwd?: string): Promise<void>;

  render(): void;
  /** A line in the transcript, for the person alone. The text is cleaned. */
  note(text: string, tone?: Note["tone"]): void;
  /** For work that a key starts and nobody awaits: a failure becomes a note. */
  attempt(work: () => unknown): void;
  draft: string;
  /** Styled lines for the welcome, under the model. Call `render()` after a change. */
  welcomeLines: string[];

  /** The last thing on the screen. A blank line is put above it whenever it draws any. */
  setRoster(component: Component): void;
  /** Shows any component over the conversation. They stack. Returns a function to close it; Ctrl+C also does, and calls `onClose`. */
  openFullScreen(component: Component, onClose?: () => void): () => void;
  /** A framed box above the composer, one at a time. The run goes on in sight. */
  showOverlay(overlay: Overlay): void;

  /**
   * Completes words that start with `trigger`, such as `$`. The source gets what lies between that and the caret. The
   * chosen `value`, which begins with the trigger, replaces only this much of the draft.
   */
  addCompletions(trigger: string, source: CompletionSource): void;
  /** `item` is asked at every frame for a few styled words, or nothing. Call `render()` when they change. */
  addStatusItem(item: () => string | undefined): void;

  /** Opens a file in $VISUAL or $EDITOR. Throws if the editor fails. */
  editFile(path: string): Promise<void>;
  copy(text: string): void;
  quit(): void;
}

/** A run's configuration is fixed, so a change of settings cannot reach the live one. */
export const fromNextRun = ({ session }: TerminalContext) => (session.liveRunId ? ", from the next run on" : "");

/** The parameters that say which project and variant a method is asked about. */
export const projectParams = ({ session }: TerminalContext) => ({
  cwd: session.workingDirectory,
  variant: session.settings.variant ?? undefined,
});

export const editAction = ({ editFile }: TerminalContext, path: string): RowAction => ({
  key: "ctrl+e",
  label: "edit",
  run: () => editFile(path),
});
