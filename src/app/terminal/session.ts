/** One conversation as the terminal knows it, kept true by its events. */

import { XagentError } from "../../protocol/errors.ts";
import type { Notice, RunEvent } from "../../protocol/events.ts";
import type { SessionRecord, SessionSettings } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { Conversation } from "../../ui/conversation.ts";
import { withoutPlanTags } from "../../ui/conversation-words.ts";
import type { Mode, SessionView, Wishes } from "../../ui/terminal/context.ts";
import { type Facts, NO_FACTS } from "./status-line.ts";

const NEXT_MODE: Record<Mode, Mode> = { ask: "auto", auto: "plan", plan: "ask", full: "ask" };

const hasCode = (error: unknown, code: XagentError["code"]) => error instanceof XagentError && error.code === code;

export class LiveSession implements SessionView {
  readonly sessionId: string;
  readonly workingDirectory: string;
  readonly workspaceRoot: string;
  readonly conversation = new Conversation();
  /** Messages sent from here that the live run has not read yet. */
  readonly waiting: string[] = [];
  /** The command last typed here, if the sandbox seems to have stopped it and nothing has happened since. */
  blockedCommand: string | undefined;
  facts: Facts = NO_FACTS;
  #typed: { runId: string; command: string } | undefined;
  #standing: Result<"sessions.settings">;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: Client,
    record: SessionRecord,
    standing: Result<"sessions.settings">,
    readonly wishes: Wishes,
    private readonly onChange: (notices: Notice[]) => void,
  ) {
    this.sessionId = record.sessionId;
    this.workingDirectory = record.workingDirectory;
    this.workspaceRoot = record.workspaceRoot;
    this.#standing = standing;
  }

  get run() {
    return this.conversation.run;
  }

  get lastAnswer() {
    const reply = this.conversation.items.findLast((item) => item.kind === "reply" && !item.since && item.text);
    return reply?.kind === "reply" ? withoutPlanTags(reply.text) : "";
  }

  get liveRunId() {
    return this.run?.runId ?? null;
  }

  get settings() {
    const standing = this.#standing;
    const { model = standing.model, effort = standing.effort, permission = standing.permission } = this.wishes;
    return { ...standing, model, effort, permission, variant: this.wishes.variant ?? standing.variant };
  }

  get terms() {
    return { ...this.wishes, sessionId: this.sessionId, attended: true as const };
  }

  get mode(): Mode {
    return this.wishes.plan ? "plan" : this.settings.permission;
  }

  apply(event: RunEvent) {
    const { kind } = this.run ?? {};
    this.conversation.apply(event);
    if (event.parentRunId) return;
    switch (event.type) {
      case "run.started":
        this.blockedCommand = undefined;
        if (event.from) this.wishes.plan = event.pins.plan;
        return;
      case "message.completed":
        if (event.kind === "steering" && !event.from) this.waiting.shift();
        return;
      case "notice":
        if (event.code === "message_refused") this.waiting.shift();
        return;
      case "tool.completed":
      case "tool.refused": {
        const isBlocked = "code" in event ? event.code === "sandbox_unavailable" : event.details.mayWorkOutside;
        if (isBlocked && this.#typed?.runId === event.runId) this.blockedCommand = this.#typed.command;
        return;
      }
      case "run.settled":
        // A run that could not be saved takes in nothing.
        if (kind === "request" && !event.continuedAsRunId) this.waiting.length = 0;
        return;
    }
  }

  /** Keys come faster than the harness answers, and each must find what the one before it left. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => {});
    return done;
  }

  configure = (change: SessionSettings = {}) => this.#inTurn(() => this.#configure(change));
  setMode = (mode: Mode) => this.#inTurn(() => this.#setMode(mode));
  cycleMode = () => this.#inTurn(() => this.#setMode(NEXT_MODE[this.mode]));

  async #configure(change: SessionSettings) {
    const { sessionId, client, wishes } = this;
    let notices: Notice[] = [];
    if (Object.values(change).some((value) => value !== undefined)) {
      const stored = await client.call("sessions.configure", { sessionId, ...change });
      notices = stored.notices;
      if (change.model !== undefined) Object.assign(wishes, { model: stored.model, account: change.account });
      wishes.effort = change.effort ?? wishes.effort;
      if (change.permission) wishes.permission = undefined;
      if (change.variant) wishes.variant = undefined;
    }
    this.#standing = await client.call("sessions.settings", { sessionId });
    this.onChange(notices);
  }

  async storeFlags() {
    const { model, account, effort, variant, permission, addDirs } = this.wishes;
    await this.configure({
      model,
      account,
      effort,
      variant,
      permission: permission === "full" ? undefined : permission,
      addDirs: addDirs && [...this.#standing.addDirs, ...addDirs],
    });
  }

  async #setMode(mode: Mode) {
    await this.#configure(mode === "plan" ? {} : { permission: mode });
    this.wishes.plan = mode === "plan";
  }

  async send(text: string, files: string[] = []) {
    this.waiting.push(text);
    try {
      // A command or a compaction cannot be steered, so the message waits for its end.
      for (;;) {
        const busyRunId = await this.#inTurn(() => this.#deliver(text, files));
        if (!busyRunId) return;
        await this.client.call("runs.wait", { runId: busyRunId });
      }
    } catch (error) {
      this.#stopWaiting(text);
      throw error;
    }
  }

  /** Returns the run that is in the way, if one is. */
  async #deliver(text: string, files: string[]): Promise<string | undefined> {
    const { client, sessionId } = this;
    const attachments = files.map((path) => ({ path }));
    const notices: Notice[] =
      files.length > 0 ? [{ level: "info", code: "attached", text: `Attached ${files.join(", ")}` }] : [];
    // The store is asked, since the event of a run that has just begun may be on its way.
    const { liveRunId } = await client.call("sessions.get", { sessionId, limit: 1 });
    if (liveRunId) {
      try {
        await client.call("runs.steer", { runId: liveRunId, text, attachments });
        this.onChange(notices);
        return undefined;
      } catch (error) {
        if (hasCode(error, "session_busy")) return liveRunId;
        if (!hasCode(error, "run_not_live")) throw error;
      }
    }
    await client.call("sessions.run", {
      ...this.terms,
      cwd: this.workingDirectory,
      prompt: text,
      attachments,
      notices,
    });
    this.#stopWaiting(text);
    return undefined;
  }

  #stopWaiting(text: string) {
    if (this.waiting.includes(text)) this.waiting.splice(this.waiting.lastIndexOf(text), 1);
  }

  runCommand = (command: string, scope: "workspace" | "outside") =>
    this.#inTurn(async () => {
      const { client, sessionId } = this;
      const { model, account, variant } = this.wishes;
      if (!command) throw new Error("Type a command after the !, as in: !git status");
      if (this.run) throw new Error("A command of yours cannot run during a run. Let it end, or press Esc.");
      const { runId } = await client.call("sessions.shell", {
        sessionId,
        cwd: this.workingDirectory,
        command,
        scope,
        model,
        account,
        variant,
      });
      this.#typed = scope === "workspace" ? { runId, command } : undefined;
    });

  continue = () =>
    this.#inTurn(async () => {
      const runId = this.conversation.stoppedRunId;
      if (!runId) throw new XagentError("invalid_request", "There is no stopped run to continue.");
      await this.client.call("runs.continue", { runId, attended: true, permission: this.settings.permission });
      const { model } = await this.client.call("runs.find", { runId });
      if (model === this.settings.model) return;
      const text = `A continued run keeps its model, ${model}. To change it, press Esc and send a message.`;
      this.onChange([{ level: "warning", code: "model_kept", text }]);
    });

  implement = (runId: string) =>
    this.#inTurn(async () => {
      const [{ permission }, { variant }] = [this.settings, this.wishes];
      await this.client.call("plans.implement", { runId, attended: true, permission, variant });
      this.wishes.plan = false;
    });

  async interrupt() {
    await this.#turn;
    const { liveRunId } = await this.client.call("sessions.get", { sessionId: this.sessionId, limit: 1 });
    if (liveRunId) await this.client.call("runs.interrupt", { runId: liveRunId });
  }
}
