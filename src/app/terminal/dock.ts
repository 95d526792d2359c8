/** The dock shows the oldest pending decision or, when none waits, the outcome of the latest plan run. */

import type { Answer, Decision } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Plan } from "../../protocol/records.ts";
import { plainLine } from "../../ui/plain.ts";
import { BLANK, type Card, type CardRow } from "../../ui/terminal/card.ts";
import { cut, joinWithDots, paintHint, wrapBeside } from "../../ui/terminal/lines.ts";
import { QUIET_MS } from "../../ui/terminal/menu-card.ts";
import { theme } from "../../ui/terminal/theme.ts";
import { type Component, parseKey, type TuiMouseEvent } from "../../ui/terminal/tui.ts";
import { joinFitting } from "../../ui/terminal/wrap.ts";
import type { App } from "./app.ts";
import { approvalCard } from "./cards/approval-card.ts";
import { planCard } from "./cards/plan-card.ts";
import { QuestionCard } from "./cards/question-card.ts";

export function mountDock(app: App) {
  const { client } = app;
  const dock = new Dock(app);
  /** A card is kept while its decision waits, with all that has been chosen and typed in it. */
  let waiting: { decision: Decision; card: Card }[] = [];
  let plan: { card: Card; text: string } | undefined;
  const answering = new Set<string>();

  function update() {
    const [first, ...later] = waiting.filter(({ decision }) => !answering.has(decision.decisionId));
    if (first) dock.show({ card: first.card, aside: asideOf(first.decision, later.length) });
    else dock.show(plan && { card: plan.card, aside: "" });
    app.transcript.lifted = (!first && plan?.text) || "";
  }

  /** The store is asked each time, so it does not matter which client answered, or when the session was opened. */
  async function readPending() {
    const { session } = app;
    const { pending } = await client.call("decisions.wait", { sessionId: session.sessionId });
    if (session !== app.session) return;
    const known = new Map(waiting.map((item) => [item.decision.decisionId, item]));
    waiting = pending.map((decision) => known.get(decision.decisionId) ?? { decision, card: cardFor(decision) });
    update();
  }

  function cardFor(decision: Decision): Card {
    const answer = (given: Answer) => app.attempt(() => send(decision.decisionId, given));
    return decision.kind === "approval" ? approvalCard(decision, answer) : new QuestionCard(decision.questions, answer);
  }

  /** If the answer is refused, the card comes back as it was left. */
  async function send(decisionId: string, answer: Answer) {
    answering.add(decisionId);
    update();
    try {
      await client.call("decisions.answer", { decisionId, ...answer });
    } catch (error) {
      if (!(error instanceof XagentError && error.code === "already_decided")) throw error;
      app.note("That had already been settled elsewhere.", "warning");
    } finally {
      await readPending();
      answering.delete(decisionId);
      update();
    }
  }

  function showPlan(offered: typeof plan) {
    plan = offered;
    update();
  }

  function offerPlan(runId: string, outcome: Plan) {
    const { session } = app;
    const leaveFor = (start: () => Promise<void>) =>
      app.attempt(async () => {
        showPlan(undefined);
        await start().catch((error) => {
          if (session === app.session) showPlan(offered);
          throw error;
        });
      });
    const card = planCard(outcome, session.settings.permission, {
      implement: (permission) => leaveFor(() => session.implement(runId, permission)),
      revise: (request) => leaveFor(() => session.setMode("plan").then(() => session.send(request))),
      dismiss: () => showPlan(undefined),
    });
    const offered = { card, text: outcome.body ?? "" };
    showPlan(offered);
  }

  async function readLatestPlan() {
    const { session } = app;
    const { runs } = await client.call("runs.list", { sessionId: session.sessionId, limit: LATEST_RUNS });
    const latest = runs.find(({ parentRunId, goal }) => parentRunId === null && goal !== "" && !goal.startsWith("!"));
    if (latest?.plan && session === app.session && !session.liveRunId) offerPlan(latest.runId, latest.plan);
  }

  app.composer.intercept = (data) => dock.takesFromComposer(data);
  app.onSession(() => {
    waiting = [];
    showPlan(undefined);
    app.attempt(readPending);
    app.attempt(readLatestPlan);
  });
  app.onEvent((event) => {
    if (event.type === "decision.requested" || event.type === "decision.resolved") app.attempt(readPending);
    if (event.parentRunId) return;
    // A compaction or a person's command is a run with no request, and leaves the plan standing.
    if (event.type === "run.started" && event.request !== "") showPlan(undefined);
    if (event.type === "run.settled" && event.plan) offerPlan(event.runId, event.plan);
  });
}

/** Enough to reach past the children of the latest run. */
const LATEST_RUNS = 50;

function asideOf({ subagent }: Decision, later: number): string {
  const asker = subagent && plainLine(`${subagent.profile ?? "subagent"}: ${subagent.title}`, 80);
  return [later > 0 && `1 of ${later + 1}`, asker].filter(Boolean).join(" · ");
}

const HEADING_ROWS = 1;
const ONLY_MOVES = /^(shift\+)?(up|down|left|right)$|^page|^ctrl\+(home|end)$/;

interface Shown {
  card: Card;
  /** Beside the title: who asks, and how many wait. */
  aside: string;
}

class Dock implements Component {
  #shown: Shown | undefined;
  #rows: CardRow[] = [];
  /** `draft` gives the keys back when it is sent or cleared; `composer` was asked for, and keeps them. */
  #holder: "card" | "draft" | "composer" = "card";
  #footerRows = 1;
  #isReady = false;
  #readying: Timer | undefined;
  #firstDrawnAt: number | undefined;
  /** A digit chooses only if no other key follows it at once, since a message can start with a digit too. */
  #digit: { data: string; timer: Timer; undo(): void } | undefined;

  constructor(private readonly app: App) {}

  /** While all of a card is in view, PageUp and its like scroll the transcript. */
  get capturesViewportInput() {
    return this.#shown?.card.overflows ?? false;
  }

  show(shown: Shown | undefined) {
    const isNew = shown?.card !== this.#shown?.card;
    this.#shown = shown;
    this.app.render();
    if (!isNew) return;
    this.#firstDrawnAt = undefined;
    this.#footerRows = 1;
    this.#giveKeysTo(this.app.draft === "" ? "card" : "draft");
  }

  /** The screen sets this, also when a page that covered the dock closes. */
  set focused(_: boolean) {
    this.#awaitQuiet();
  }

  #giveKeysTo(holder: "card" | "draft" | "composer") {
    this.#holder = holder;
    this.#awaitQuiet();
    this.app.screen.setDock(this.#shown && this, holder === "card");
  }

  /** The wait starts at the next frame, since keys typed while the screen was busy are read only then. */
  #awaitQuiet() {
    clearTimeout(this.#readying);
    this.#readying = undefined;
    this.#isReady = false;
    this.#cancelDigit();
  }

  /** Returns the digit, if one was about to choose. */
  #cancelDigit(): string | undefined {
    const digit = this.#digit;
    this.#digit = undefined;
    clearTimeout(digit?.timer);
    digit?.undo();
    return digit?.data;
  }

  #takesDigit(key: string, data: string): boolean {
    const card = this.#shown?.card;
    const undo = this.#isReady && /^[1-9]$/.test(key) && card?.focusDigit(Number(key));
    if (undo) this.#digit = { data, undo, timer: setTimeout(() => this.#chooseDigit(), QUIET_MS) };
    return !!undo;
  }

  #chooseDigit() {
    clearTimeout(this.#digit?.timer);
    this.#digit = undefined;
    this.#shown?.card.press("enter", "\r");
    this.app.render();
  }

  /** Gets the composer's keys first. */
  takesFromComposer(data: string): boolean {
    const takes = this.#shown !== undefined && this.#holder !== "card" && parseKey(data) === "tab";
    if (takes) this.#giveKeysTo("card");
    return takes;
  }

  /** Looked at in each frame, since a draft can go in many ways: sent, completed as a command, deleted or replaced. */
  #followDraft() {
    const hasDraft = this.app.draft !== "";
    if (this.#holder === "composer" && hasDraft) this.#holder = "draft";
    if (this.#holder === "draft" && !hasDraft) queueMicrotask(() => this.#giveKeysTo("card"));
  }

  handleInput(data: string) {
    const key = parseKey(data) ?? "";
    const card = this.#shown?.card;
    card?.unhover?.();
    if (key === "enter" && this.#digit) return this.#chooseDigit();
    const digit = this.#cancelDigit();
    if (key === "tab") return this.#giveKeysTo("composer");
    if (!digit && this.#takesDigit(key, data)) return;
    if (((this.#isReady && !digit) || ONLY_MOVES.test(key)) && card?.press(key, data)) return;

    this.#awaitQuiet();
    if (key === "enter") return;
    const { draft } = this.app;
    if (digit && key !== "escape" && key !== "shift+tab") this.app.composer.handleInput(digit);
    this.app.composer.handleInput(data);
    if (this.app.draft !== draft) this.#giveKeysTo("draft");
  }

  handleMouse({ type, button, x, y, shift, wheelDelta = 0 }: TuiMouseEvent) {
    const targets = this.#rows[y]?.targets?.filter(({ from, to }) => from <= x && x < to) ?? [];
    if (type === "move") {
      this.#shown?.card.unhover?.();
      for (const target of targets) target.hover?.();
      return { handled: true, render: true };
    }
    const wheel = type === "wheel" && targets.find((target) => target.wheel)?.wheel;
    if (wheel) wheel(wheelDelta, shift);
    const click = button === "left" && targets.find((target) => target.click)?.click;
    if (click && type === "click" && performance.now() - (this.#firstDrawnAt ?? Infinity) >= QUIET_MS) {
      if (this.#holder !== "card") this.#giveKeysTo("card");
      this.#cancelDigit();
      this.#isReady = true;
      click();
    }
    return wheel || click ? { handled: true } : undefined;
  }

  render(width: number): string[] {
    if (!this.#shown) return [];
    this.#followDraft();
    const { card, aside } = this.#shown;
    const hasFocus = this.#holder === "card";
    this.#firstDrawnAt ??= performance.now();
    if (hasFocus) this.#readying ??= setTimeout(() => this.#becomeReady(), QUIET_MS);

    // On a small screen the roster gives way, or there would be no room to read what is asked.
    const height = Math.max(this.app.screen.dockHeight(), Math.floor(this.app.tui.terminal.rows / 2));
    const room = height - HEADING_ROWS - this.#footer(card, width).length;
    const rows = card.draw({ width, height: room, hasFocus });
    const gap = rows.length < room ? [BLANK] : [];
    // The footer is made again, since a card knows only after it is drawn whether it scrolls.
    this.#rows = [...gap, { text: heading(card, aside, width) }, ...rows, ...this.#footer(card, width)];
    return this.#rows.map(({ text }) => cut(text, width));
  }

  /** The first hint says what Enter would allow, so it is wrapped rather than cut. */
  #footer(card: Card, width: number): CardRow[] {
    const hints = this.#holder === "card" ? (this.#isReady ? card.hints() : []) : ["tab moves the keys here"];
    const fitting = joinFitting(hints, " · ", width - 2).split(" · ");
    const lines = wrapBeside("  ", joinWithDots(fitting.map(paintHint)), width);
    // It never shrinks, or the second half of a double click on Deny would land on the choice above.
    this.#footerRows = Math.max(this.#footerRows, lines.length);
    return Array.from({ length: this.#footerRows }, (_, at) => ({ text: lines[at] ?? "" }));
  }

  #becomeReady() {
    this.#isReady = true;
    this.app.render();
  }

  invalidate() {
    this.#shown?.card.invalidate?.();
  }
}

function heading({ title, color }: Card, aside: string, width: number): string {
  const words = cut(`${color(theme.bold(title))}${aside && theme.muted(` · ${aside}`)}`, width - 4);
  return `${color("─")} ${words} ${color("─".repeat(Math.max(0, width - 3 - Bun.stringWidth(words))))}`;
}
