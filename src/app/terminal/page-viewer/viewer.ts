/** The full-screen page viewer: tabs, each a stack of pages, and the keys that work in all of them. */

import { messageOf } from "../../../lib/errors.ts";
import { plainLine } from "../../../ui/plain.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { cut } from "../../../ui/terminal/lines.ts";
import { inTerminalWords } from "../../../ui/terminal/messages.ts";
import {
  confirm,
  type InputRequest,
  type Page,
  type Paragraph,
  type ViewerControls,
} from "../../../ui/terminal/page.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import {
  asPaste,
  type Component,
  CURSOR_MARKER,
  Input,
  isPaste,
  parseKey,
  type TuiMouseEvent,
} from "../../../ui/terminal/tui.ts";
import { drawHints, drawTabs, type TabBar } from "./bars.ts";
import { fill, paintLines, wrap } from "./layout.ts";
import { drawPanes, type Panes, textPanes } from "./panes.ts";
import { PageView } from "./view.ts";

/** Above the longest key that can be stored. */
const MAX_PASTE_COLUMNS = 10_000;
const LIST_STEPS = new Map(
  Object.entries({ up: -1, down: 1, "shift+up": -10, "shift+down": 10, "ctrl+home": -Infinity, "ctrl+end": Infinity }),
);
const WAITING: Paragraph = { text: "The run is waiting for you. Esc shows why.", tone: "warning" };

export class PageViewer implements Component, ViewerControls {
  readonly capturesViewportInput = true;
  readonly close: () => void;
  readonly #closing = Promise.withResolvers<void>();
  readonly closed = this.#closing.promise;
  readonly #tabs: PageView[];
  #tab: PageView;
  /** The pages opened under the tab's own. */
  #trail: PageView[] = [];
  #prompt: AnswerField | undefined;
  #message: Paragraph | undefined;
  #isRunWaiting = false;
  /** Keys typed while an action is at work. They are meant for what it shows next. */
  #held: string[] | undefined;
  #isClosed = false;
  #drawn: { tabs: TabBar; panes: Panes; panesTop: number } | undefined;

  constructor(
    private readonly context: TerminalContext,
    first: Page,
    tabs: Page[] = [first],
  ) {
    this.#tab = new PageView(first, context.render);
    this.#tabs = tabs.map((page) => (page === first ? this.#tab : new PageView(page, context.render)));
    this.#tab.reload();
    this.#lookForDecisions();
    const stopListening = context.onEvent((event) => {
      if (event.type === "decision.requested" || event.type === "decision.resolved") this.#lookForDecisions();
      if (this.#view.page.isStaleAfter?.(event)) this.#view.reload();
    });
    const timers = this.#tabs
      .filter(({ page }) => page.reloadMs)
      .map((tab) => setInterval(() => tab === this.#view && tab.reload(), tab.page.reloadMs));
    const release = () => {
      for (const timer of timers) clearInterval(timer);
      stopListening();
      this.#isClosed = true;
      this.#closing.resolve();
      this.#held = undefined;
      this.#prompt?.answered.resolve(false);
    };
    const leave = context.openFullScreen(this, release);
    this.close = () => {
      release();
      leave();
    };
  }

  get #view() {
    return this.#trail.at(-1) ?? this.#tab;
  }

  open(page: Page) {
    this.#trail.push(new PageView(page, this.context.render));
    this.#view.reload();
  }

  back(rowId?: string) {
    if (!this.#trail.pop()) return;
    if (rowId) this.#view.reloadOn(rowId);
    else this.#view.reload();
  }

  reload() {
    this.#view.reload();
  }

  say(text: string) {
    this.#message = { text: inTerminalWords(text), tone: "success" };
  }

  async ask(question: InputRequest) {
    const prompt = new AnswerField(question);
    this.#prompt = prompt;
    const end = () => prompt === this.#prompt && this.#endPrompt(true);
    question.until?.then(end, end);
    this.#releaseKeys();
    return prompt.answered.promise;
  }

  #lookForDecisions() {
    const { attempt, client, session } = this.context;
    attempt(async () => {
      const { pending } = await client.call("decisions.wait", { sessionId: session.sessionId });
      this.#isRunWaiting = pending.length > 0;
    });
  }

  handleInput(data: string) {
    const key = parseKey(data) ?? "";
    if (key === "escape") return this.#prompt ? this.#endPrompt(false) : this.close();
    if (this.#held) return void this.#held.push(data);
    this.#message = undefined;
    const view = this.#view;
    const typed = isPaste(data) ? asPaste(plainLine(data, MAX_PASTE_COLUMNS)) : data;
    if (this.#prompt) return key === "enter" ? this.#answer(this.#prompt) : this.#prompt.input.handleInput(typed);

    const steps = LIST_STEPS.get(key);
    if (steps) return this.#scroll(steps, view.isReading);
    if (key === "pageUp" || key === "pageDown") {
      const page = Math.max(1, this.#drawn?.panes.pageSize ?? 1);
      return this.#scroll(key === "pageUp" ? -page : page, view.columns.hasDetails);
    }
    if (key === "tab" || key === "shift+tab") return this.#turn(key === "tab" ? 1 : -1);
    if (key === "left" && this.#canGoBack) return this.#stepBack();
    if ((key === "left" || key === "right") && !view.filter && !this.#canGoBack)
      return this.#turn(key === "right" ? 1 : -1);
    if (key === "enter" || this.#actions.some((action) => action.key === key)) return void this.#act(key);
    view.typeInFilter(typed);
  }

  handleMouse({ type, x, y, wheelDelta = 0, clickCount }: TuiMouseEvent) {
    if (!this.#drawn || this.#prompt || this.#held || (type !== "wheel" && type !== "click")) return undefined;
    const { tabs, panes, panesTop } = this.#drawn;
    const target = panes.at(x - 1, y - panesTop);
    const tab = this.#tabs[tabs.at(x, y) ?? -1];
    if (type === "wheel") this.#scroll(wheelDelta, target === "detail");
    else if (tab) this.#show(tab);
    else if (target && target === this.#view.selected && clickCount === 2) void this.#act("enter");
    else if (target && target !== "detail") this.#view.select(target);
    return { handled: true, render: true };
  }

  #scroll(steps: number, inDetail: boolean) {
    if (inDetail) this.#view.scrollDetail(steps);
    else this.#view.move(steps);
  }

  #turn(step: number) {
    if (this.#tabs.length === 1) return;
    this.#show(this.#tabs.at((this.#tabs.indexOf(this.#tab) + step) % this.#tabs.length) ?? this.#tab);
  }

  #show(tab: PageView) {
    this.#tab = tab;
    this.#trail = [];
    this.#message = undefined;
    tab.reload();
  }

  get #canGoBack() {
    return this.#view.isReading || this.#trail.length > 0;
  }

  #stepBack() {
    if (this.#view.isReading) this.#view.isReading = false;
    else this.back();
  }

  get #actions() {
    return this.#view.selected?.actions ?? [];
  }

  /** Enter, on a row that has no use for it, gives the detail the whole screen. */
  async #act(key: string) {
    const view = this.#view;
    this.#held = [];
    try {
      await view.loaded;
      // The person left while the page was loading.
      if (!this.#held) return;
      const action = this.#actions.find((action) => action.key === key);
      if (!action) view.isReading = !view.isReading && view.selected?.detail !== undefined;
      else if (!action.confirm || (await confirm(this, action.confirm))) {
        await action.run(this);
        if (action.done) this.say(action.done);
      }
      // Keys that are held for another page need its rows.
      if (view !== this.#view) await this.#view.loaded;
      else if (action && this.#held) view.reload();
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#releaseKeys();
    }
  }

  #answer(prompt: AnswerField) {
    if (prompt.turnPage()) return;
    const answer = prompt.input.getValue();
    if (prompt.question.secret) prompt.input.setValue("");
    this.#held = [];
    Promise.try(prompt.question.accept, answer).then(
      // Esc may have ended it meanwhile.
      () => prompt === this.#prompt && this.#endPrompt(true),
      (error) => {
        this.#fail(error);
        this.#releaseKeys();
      },
    );
  }

  /** The action that asked goes on from here. */
  #endPrompt(isAnswered: boolean) {
    this.#held ??= [];
    this.#prompt?.answered.resolve(isAnswered);
    this.#prompt = undefined;
  }

  #fail(error: unknown) {
    if (this.#isClosed) this.context.note(messageOf(error), "error");
    else this.#message = { text: inTerminalWords(messageOf(error)), tone: "error" };
  }

  #releaseKeys() {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const data of held) this.handleInput(data);
    this.context.render();
  }

  /** Each is a key and what it does. */
  #hints(): string[] {
    if (this.#prompt) return ["enter answer", "esc cancel"];
    const hints = this.#actions.map(({ key, label }) => `${key} ${label}`);
    const { selected, isReading } = this.#view;
    if (selected?.detail && !isReading && !this.#actions.some(({ key }) => key === "enter"))
      hints.unshift("enter read");
    if (this.#canGoBack) hints.push("← back");
    else if (this.#tabs.length > 1) hints.push("tab next page");
    return [...hints, "esc close"];
  }

  render(columns: number) {
    const width = Math.max(8, columns - 2);
    const { rows } = this.context.tui.terminal;
    const pages = this.#tabs.map(({ page }) => page);
    const tabs = drawTabs(pages, this.#tab.page, columns);
    const titles = this.#trail.map(({ page }) => page.title);
    const trail = this.#trail.length > 0 ? [theme.bold(plainLine(titles.join(" › "), width))] : [];
    const message = this.#message ?? (this.#isRunWaiting ? WAITING : "");
    const foot = [...paintLines(wrap([message], width)), ...drawHints(this.#hints(), width)];
    const panesTop = tabs.lines.length + trail.length;
    const height = Math.max(1, rows - panesTop - foot.length);

    this.#view.input.focused = true;
    const panes = this.#prompt ? textPanes(this.#prompt.render(width, height)) : drawPanes(this.#view, width, height);
    this.#drawn = { tabs, panes, panesTop };
    const body = [...trail, ...fill(panes.lines, height), ...foot].map((line) => ` ${line}`);
    return [...tabs.lines, ...body].map((line) => cut(line, columns));
  }

  invalidate() {
    for (const view of [...this.#tabs, ...this.#trail]) view.invalidate();
  }
}

// A question with a one-line answer. It has a field of its own, so an answer never enters the draft or its history.

class AnswerField {
  readonly input = new Input({ prompt: "" });
  readonly answered = Promise.withResolvers<boolean>();
  #top = 0;
  /** Where the next screenful starts, while some of a text that must be read has not been on screen. */
  #nextTop: number | undefined;

  constructor(readonly question: InputRequest) {
    this.input.focused = true;
    if (question.initial) this.input.setValue(question.initial);
    if (question.mustBeRead) this.#nextTop = 0;
  }

  /** Says whether there was more to show. */
  turnPage(): boolean {
    this.#top = this.#nextTop ?? this.#top;
    return this.#nextTop !== undefined;
  }

  /** The field stays on screen, however little of the text does. */
  render(width: number, height: number): string[] {
    const room = Math.max(1, width - 2);
    const dots = "•".repeat(Math.min(this.input.getValue().length, room - 1));
    const field = this.question.secret ? dots + CURSOR_MARKER + theme.inverse(" ") : this.input.render(room)[0];
    const lines = wrap(this.question.text, width);
    const end = this.#top + Math.max(1, height - 2);
    this.#nextTop = this.question.mustBeRead && end < lines.length ? end : undefined;
    const more = this.#nextTop === undefined ? "" : theme.yellow(`↓ Enter shows ${lines.length - end} more lines`);
    return [...paintLines(lines.slice(this.#top, end)), more, `${theme.blue("›")} ${field}`];
  }
}
