/** Connects the screen to the runtime. It is also the context that each feature's terminal.ts is given. */

import { messageOf } from "../../lib/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { note } from "../../ui/conversation.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import type { CompletionSource, Overlay, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page } from "../../ui/terminal/page.ts";
import type { Component } from "../../ui/terminal/tui.ts";
import { FEATURES } from "../features.ts";
import { mountActivity } from "./activity.ts";
import { SlashCommands } from "./commands.ts";
import type { Composer } from "./composer.ts";
import { mountDock } from "./dock.ts";
import { mountComposer, sendDraft, sendQueued } from "./drafts.ts";
import { mountKeys } from "./keys.ts";
import { missedWarnings } from "./missed-warnings.ts";
import { mountNotifications, mountTitle } from "./notifications.ts";
import type { Launch } from "./open.ts";
import { OverlayBox } from "./overlay.ts";
import { PageViewer } from "./page-viewer/viewer.ts";
import { Queue } from "./queue.ts";
import { askToQuit, type Leaving } from "./quit.ts";
import type { Screen } from "./screen.ts";
import { type Flags, type LiveSession, loadSession } from "./session.ts";
import { mountStatusLine } from "./status-line.ts";
import { TranscriptSearch } from "./transcript/search.ts";
import { TranscriptView } from "./transcript/transcript.ts";
import type { Tty } from "./tty.ts";

const BUILT_IN = builtInCommands(FEATURES);
/** The parts around the transcript. */
const FRAME = [mountComposer, mountKeys, mountActivity, mountStatusLine, mountNotifications, mountTitle, mountDock];

export class App implements TerminalContext {
  readonly client: Client;
  readonly transcript: TranscriptView;
  readonly statusItems: (() => string | undefined)[] = [];
  readonly commands: SlashCommands = new SlashCommands(this, BUILT_IN);
  readonly builtInCommands = BUILT_IN.map(({ route }) => route);
  readonly queue: Queue = new Queue(this, (session, draft) => sendQueued(this, session, draft));
  overlay: OverlayBox | undefined;
  /** Set while a session is on its way to the screen. */
  opening: Promise<unknown> | undefined;
  readonly #eventListeners = new Set<(event: RunEvent) => void>();
  readonly #sessionListeners = new Set<() => void>();
  readonly #quitting = Promise.withResolvers<Leaving>();
  /** Made here, and so removed at the end if nothing was said in them. */
  readonly #created: string[] = [];
  readonly #beforeFirstPrompt: Promise<void>[] = [];
  #session: LiveSession | undefined;
  /** The flags that widen a run were given for one workspace, and must not follow the person into another. */
  readonly #grantsByRoot = new Map<string, Flags>();
  #search: TranscriptSearch | undefined;
  /** Events that come while a session is being read. */
  #held: RunEvent[] | undefined;

  constructor(
    readonly tty: Tty,
    readonly screen: Screen,
    readonly composer: Composer,
    runtime: Runtime,
  ) {
    this.client = runtime.connect({ onEvent: (event) => this.#receive(event) });
    this.transcript = new TranscriptView(this, tty.tui);
  }

  async run({ flags, prompt, remoteControl, chooseSession }: Launch) {
    const modules = await Promise.all(FEATURES.flatMap((feature: Feature) => feature.terminal?.() ?? []));
    const { sessionId, isAttaching, cwd, notices = [] } = await chooseSession(this.client);
    await this.#show(sessionId ?? (await this.#create(cwd ?? ".")), flags, sessionId && cwd);
    // They go at the end, since the start of a long run is far off the screen.
    for (const warning of isAttaching ? await missedWarnings(this.client, this.session.sessionId) : [])
      this.session.conversation.addNotice(warning);
    this.screen.setTranscript(this.transcript.list);
    for (const mount of [...FRAME, ...modules.map(({ mount }) => mount)]) mount(this);
    for (const listener of this.#sessionListeners) listener();
    for (const { text, level } of notices) this.note(text, level);
    this.attempt(async () => {
      if (prompt) await Promise.all(this.#beforeFirstPrompt);
      await sendDraft(this, { text: prompt, shown: prompt });
    });
    if (remoteControl) this.attempt(() => this.commands.run("/remote-control"));
    this.composer.onSend((draft) => this.attempt(() => sendDraft(this, draft)));
    return await this.#quitting.promise;
  }

  /** Returns the session on screen, if it is worth coming back to, and the runs that go on. */
  async leave(leaving: Leaving) {
    const { client } = this;
    let session = this.#session;
    // The process may go on without the terminal, and a page must not keep it awake.
    while (this.screen.hasPage) this.screen.closeTopPage();
    const { runs: own } = await client.call("host.runs", {});
    const shown = session?.liveRunId ? [await client.call("runs.find", { runId: session.liveRunId })] : [];
    const others = shown.filter(({ runId, endedAt }) => !endedAt && !own.some((run) => run.runId === runId));
    for (const sessionId of this.#created) {
      const record = await client.call("sessions.get", { sessionId, limit: 1 }).catch(() => undefined);
      if (record?.title !== "" || record.liveRunId) continue;
      if ((await client.call("drafts.list", { sessionId })).drafts.length > 0) continue;
      // A paired phone may yet send the first message.
      if (leaving === "keep" && (await client.call("remote.status", { sessionId })).devices.length > 0) continue;
      await client.call("sessions.remove", { sessionId });
      if (sessionId === session?.sessionId) session = undefined;
    }
    return { session, live: [...others, ...own], queued: session ? this.queue.drafts.length : 0 };
  }

  #receive(event: RunEvent) {
    if (this.#held) return void this.#held.push(event);
    const session = this.#session;
    if (event.sessionId !== session?.sessionId) return;
    session.apply(event);
    // A run stores its own settings, and another client may have started it.
    if (event.type === "fast_mode.disabled" || (event.type === "run.started" && !event.parentRunId))
      this.attempt(() => session.refreshSettings());
    for (const listener of this.#eventListeners) listener(event);
    this.render();
  }

  async #create(cwd: string) {
    const { sessionId } = await this.client.call("sessions.create", { cwd });
    this.#created.push(sessionId);
    return sessionId;
  }

  async #show(sessionId: string, flags: Flags, cwd?: string) {
    const held: RunEvent[] = [];
    this.#held = held;
    try {
      const session = await loadSession(this.client, { sessionId, flags, cwd }, (notices) => {
        for (const { text, level } of notices) session.conversation.items.push(note(text, level));
        this.render();
      });
      await session.storeFlags();
      this.closeOverlay();
      this.closeSearch();
      this.#session = session;
      this.transcript.replace(session.conversation);
      for (const listener of this.#sessionListeners) listener();
    } finally {
      this.#held = undefined;
      for (const event of held) this.#receive(event);
    }
  }

  async #switchTo(storedId: string | undefined, cwd?: string) {
    const last = this.session;
    this.#grantsByRoot.set(last.workspaceRoot, last.grants);
    if (storedId) {
      const { workspaceRoot } = await this.client.call("sessions.get", { sessionId: storedId, limit: 1 });
      await this.#show(storedId, this.#grantsByRoot.get(workspaceRoot) ?? {});
    } else await this.#show(await this.#create(cwd ?? last.workingDirectory), last.flagsForNew);
    if (last.sessionId === storedId) return;
    await this.client.call("sessions.unwatch", { sessionId: last.sessionId }).catch(() => {});
    if (last.run) this.note("The run in the session that you left goes on. /resume returns to it.");
  }

  search() {
    this.#search = new TranscriptSearch(this, this.transcript, () => {
      this.#search = undefined;
      this.screen.setField(undefined);
    });
    this.screen.setField(this.#search);
  }

  /** These return whether there was one. */
  closeSearch(): boolean {
    const search = this.#search;
    search?.close();
    return search !== undefined;
  }
  closeOverlay(): boolean {
    const box = this.overlay;
    this.screen.overlay.component = this.overlay = undefined;
    box?.overlay.onClose?.();
    this.render();
    return box !== undefined;
  }

  get hasPage() {
    return this.screen.hasPage;
  }

  get tui() {
    return this.tty.tui;
  }
  get session() {
    if (!this.#session) throw new Error("No session is open yet.");
    return this.#session;
  }
  get draft() {
    return this.composer.draft;
  }
  set draft(text: string) {
    this.composer.draft = text;
  }

  onEvent = (listener: (event: RunEvent) => void) => subscribe(this.#eventListeners, listener);
  onSession = (listener: () => void) => subscribe(this.#sessionListeners, listener);
  onPageClose = (listener: () => void) => subscribe(this.screen.pageCloseListeners, listener);
  openSession = (sessionId?: string, cwd?: string) => {
    const opened = Promise.resolve(this.opening).then(() => this.#switchTo(sessionId, cwd));
    const done = () => {
      if (this.opening === opening) this.opening = undefined;
    };
    const opening = opened.then(done, done);
    this.opening = opening;
    return opened;
  };
  render = () => this.tui.requestRender();
  note: TerminalContext["note"] = (text, tone) => {
    this.transcript.conversation.items.push(note(text, tone));
    this.render();
  };
  attempt = (work: () => unknown) =>
    void Promise.try(work)
      .catch((error) => this.note(messageOf(error), "error"))
      .finally(this.render);
  welcomeLines: string[] = [];

  setRoster = (component: Component) => {
    this.screen.roster.component = component;
  };
  openFullScreen = (component: Component, onClose?: () => void) => this.screen.openPage(component, onClose);
  showOverlay = (overlay: Overlay) => {
    this.closeOverlay();
    this.screen.overlay.component = this.overlay = new OverlayBox(overlay, () => this.tui.terminal.rows >> 1);
  };
  addCommand = this.commands.add;
  addTab = this.commands.addTab;
  listCommands = this.commands.list;
  showPage = (page: Page, tabs?: Page[]): PageViewer => new PageViewer(this, page, tabs);
  delayFirstPrompt = (until: Promise<void>) => void this.#beforeFirstPrompt.push(until);
  addCompletions = (trigger: string, source: CompletionSource) => void this.composer.sources.set(trigger, source);
  addStatusItem = (item: () => string | undefined) => void this.statusItems.push(item);
  editFile = (path: string) => this.tty.editFile(path);
  copy = (text: string) => this.tty.copy(text);
  quit = () =>
    this.attempt(async () => {
      const leaving = await askToQuit(this);
      if (leaving) this.#quitting.resolve(leaving);
    });
}

function subscribe<Listener>(listeners: Set<Listener>, listener: Listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
