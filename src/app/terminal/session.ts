/** The session on screen: its conversation, its settings as the runtime last gave them, and what the person does in it. */

import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice, RunEvent } from "../../protocol/events.ts";
import type { SessionRecord, SessionSettings } from "../../protocol/records.ts";
import type { Permission } from "../../protocol/run-config.ts";
import type { Client } from "../../runtime/client.ts";
import { Conversation } from "../../ui/conversation.ts";
import { withoutPlanTags } from "../../ui/conversation-words.ts";
import { livePermission } from "../../ui/live-permission.ts";
import type { Mode, SessionView } from "../../ui/terminal/context.ts";
import { NO_FACTS, readFacts } from "./status-line.ts";
import { PAGE_ENTRIES } from "./transcript/transcript.ts";

const hasValues = (settings: SessionSettings) => Object.values(settings).some((value) => value !== undefined);

const NEXT_MODE: Record<Mode, Mode> = { ask: "auto", auto: "plan", plan: "ask", full: "ask" };

export type Flags = SessionSettings & {
  allow?: string[] | undefined;
  attempts?: number | undefined;
  models?: string[] | undefined;
  /** That of the session before `/new`. It is stored, while `permission` holds only in this terminal. */
  lastPermission?: Permission | undefined;
};

/** Reads as much of a session as one screen needs, and starts its events. With `cwd`, its next run moves it there. */
export async function loadSession(
  client: Client,
  { sessionId, flags, cwd }: { sessionId: string; flags: Flags; cwd: string | undefined },
  onChange: (notices: Notice[]) => void,
) {
  const moved = cwd && { workingDirectory: cwd, workspaceRoot: (await client.call("workspace.status", { cwd })).root };
  const settings = await client.call("sessions.settings", { sessionId });
  const page = await client.call("sessions.watch", { sessionId, limit: PAGE_ENTRIES });
  const session = new LiveSession(client, { ...page, ...moved }, settings, flags, onChange);
  const { conversation } = session;
  conversation.addEarlier(page);
  session.facts = await readFacts(client, session);

  if (page.liveRunId) {
    const { events } = await client.call("runs.events", { runId: page.liveRunId, limit: 1 });
    for (const started of events) if (started.type === "run.started") conversation.join(started);
  }
  const asked = page.entries.findLast((entry) => entry.kind !== "compaction" && !("outcome" in entry && entry.outcome));
  let runId = session.run?.kind === "request" ? page.liveRunId : asked?.runId;
  while (runId) {
    const run = await client.call("runs.find", { runId });
    runId = run.continuedAsRunId;
    if (runId) continue;
    conversation.checklist = run.checklist;
    if (conversation.run?.runId === run.runId) Object.assign(conversation.run, { status: run.status, mode: run.mode });
    conversation.isPlanning = run.mode === "plan";
    if (run.status !== "interrupted" && run.status !== "failed") break;
    conversation.stoppedRunId = run.runId;
    if (!page.liveRunId) conversation.addStop(run);
  }
  return session;
}

export class LiveSession implements SessionView {
  readonly sessionId: string;
  readonly workingDirectory: string;
  readonly workspaceRoot: string;
  readonly conversation = new Conversation();
  /** Messages sent from here that the live run has not read yet. */
  readonly waiting: string[] = [];
  /** The command last typed here, if the sandbox seems to have stopped it and nothing has happened since. */
  blockedCommand: string | undefined;
  facts = NO_FACTS;
  #typed: { runId: string; command: string } | undefined;
  #settings: SessionView["settings"];
  /** The flags that widen a run. They go with each request from here, so that no script on this session has them. */
  readonly grants: Pick<Flags, "allow" | "permission" | "addDirs">;
  /** They go with each message while the session has a check. */
  readonly #attempts: Pick<Flags, "attempts" | "models">;
  /** Flags that are not stored yet, as when the model has no key. Nothing is sent until they are. */
  #unstored: SessionSettings;
  /** What a new session starts with: the flags, and the model, effort and plan mode chosen since. */
  readonly #defaults: SessionSettings;
  #queue: Promise<unknown> = Promise.resolve();
  /** Shift+Tab has gone from `ask` to `auto`, and no run has started since. */
  #mayBePassingAuto = false;
  readonly #tellLiveRun: ReturnType<typeof livePermission>;

  constructor(
    private readonly client: Client,
    record: SessionRecord,
    settings: SessionView["settings"],
    { allow, permission, addDirs, attempts, models, fastMode, lastPermission, ...flags }: Flags,
    private readonly onChange: (notices: Notice[]) => void,
  ) {
    this.sessionId = record.sessionId;
    this.workingDirectory = record.workingDirectory;
    this.workspaceRoot = record.workspaceRoot;
    this.#settings = settings;
    this.grants = { allow, permission, addDirs };
    this.#attempts = { attempts, models };
    this.#defaults = flags;
    this.#tellLiveRun = livePermission(client, this.sessionId, (error) =>
      onChange([{ level: "warning", code: "mode_not_switched", text: messageOf(error) }]),
    );
    this.#unstored = { ...flags, fastMode };
    if (lastPermission && lastPermission !== settings.permission) this.#unstored.permission = lastPermission;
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
    return { ...this.#settings, permission: this.grants.permission ?? this.#settings.permission };
  }

  get runParams() {
    return { ...this.grants, sessionId: this.sessionId, attended: true as const };
  }

  get mode(): Mode {
    return this.settings.plan ? "plan" : this.settings.permission;
  }

  get flagsForNew(): Flags {
    const { permission, plan } = this.#settings;
    // Full Permission is switched on for one session at a time.
    const lastPermission = permission === "full" ? undefined : permission;
    return { ...this.#defaults, ...this.grants, ...this.#attempts, plan: plan || undefined, lastPermission };
  }

  apply(event: RunEvent) {
    const { kind } = this.run ?? {};
    this.conversation.apply(event);
    if (event.parentRunId) return;
    switch (event.type) {
      case "run.started":
        this.blockedCommand = undefined;
        this.#mayBePassingAuto = false;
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

  /** Keys come faster than the runtime answers, and each must find what the one before it left. */
  #queued<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  configure = (change: SessionSettings = {}) => this.#queued(() => this.#configure(change));
  setMode = (mode: Mode) => this.#queued(() => this.#setMode(mode));

  /** The way from `ask` to `plan` leads through `auto`. That is no choice of `auto` for the work after the plan. */
  cycleMode = () =>
    this.#queued(async () => {
      const next = NEXT_MODE[this.mode];
      if (next === "plan" && this.#mayBePassingAuto) await this.#configure({ plan: true, permission: "ask" });
      else await this.#setMode(next);
      this.#mayBePassingAuto = next === "auto";
    });

  shareFlags() {
    const { permission, addDirs } = this.grants;
    return this.configure({
      permission: permission === "full" ? undefined : permission,
      addDirs: addDirs && [...this.#settings.addDirs, ...addDirs],
    });
  }

  refreshSettings = () => this.#queued(() => this.#refresh([]));

  /** A failure is shown now, and again at each message until the person has put it right. */
  storeFlags = () =>
    this.#queued(() => this.#storeFlags()).catch((error) =>
      this.onChange([{ level: "warning", code: "flags_not_stored", text: messageOf(error) }]),
    );

  async #storeFlags() {
    if (hasValues(this.#unstored)) await this.#configure({});
  }

  async #configure(change: SessionSettings) {
    const { sessionId, client } = this;
    const { model, account, effort, permission, variant } = change;
    const all = { ...this.#unstored, ...(model !== undefined && { account }), ...change };
    const stored = hasValues(all) ? await client.call("sessions.configure", { sessionId, ...all }) : undefined;
    this.#unstored = {};
    if (model !== undefined) Object.assign(this.#defaults, { model: stored?.model, account });
    if (effort) this.#defaults.effort = effort;
    if (permission) this.grants.permission = undefined;
    if (variant) this.#defaults.variant = undefined;
    await this.#tellLiveRun(change);
    await this.#refresh(stored?.notices ?? []);
  }

  async #refresh(notices: Notice[]) {
    this.#settings = await this.client.call("sessions.settings", { sessionId: this.sessionId });
    this.onChange(notices);
  }

  #setMode = (mode: Mode) => this.#configure(mode === "plan" ? { plan: true } : { permission: mode, plan: false });

  /** A message waits for the end of a command or a compaction, and other keys must not wait with it. */
  get #holdsMessages() {
    return this.run !== undefined && this.run.kind !== "request";
  }

  async send(prompt: string, files: string[] = []) {
    await this.deliver(prompt, files, false);
  }

  /** Gives the run that has the message. With `queue` it never steers, even if another client has just started a run. */
  async deliver(prompt: string, files: string[], queue: boolean) {
    const attachments = files.map((path) => ({ path }));
    const notices: Notice[] =
      files.length > 0 ? [{ level: "info", code: "attached", text: `Attached ${files.join(", ")}` }] : [];
    const message = { cwd: this.workingDirectory, prompt, attachments, notices, queue };
    this.waiting.push(prompt);
    try {
      const { sent } = await this.#queued(async () => {
        await this.#storeFlags();
        const attempts = this.settings.until && !this.settings.plan ? this.#attempts : {};
        const sent = this.client.call("sessions.send", { ...this.runParams, ...attempts, ...message });
        if (!this.#holdsMessages && !queue) await sent;
        return { sent };
      });
      const { steered, runId } = await sent;
      if (steered) this.onChange(notices);
      else this.#stopWaiting(prompt);
      return runId;
    } catch (error) {
      this.#stopWaiting(prompt);
      throw error;
    }
  }

  #stopWaiting(text: string) {
    if (this.waiting.includes(text)) this.waiting.splice(this.waiting.lastIndexOf(text), 1);
  }

  runCommand = (command: string, scope: "workspace" | "outside") =>
    this.#queued(async () => {
      const { client, sessionId, workingDirectory: cwd } = this;
      if (!command) throw new Error("Type a command after the !, as in: !git status");
      const { runId } = await client.call("sessions.shell", { sessionId, cwd, command, scope });
      this.#typed = scope === "workspace" ? { runId, command } : undefined;
      return runId;
    });

  /** The mode in which `continue` would go on. */
  get continuedMode(): Mode {
    return this.conversation.isPlanning ? "plan" : this.settings.permission;
  }

  continue = () =>
    this.#queued(async () => {
      const runId = this.conversation.stoppedRunId;
      if (!runId) throw new XagentError("invalid_request", "There is no stopped run to continue.");
      await this.client.call("runs.continue", { runId, attended: true, permission: this.settings.permission });
      const { model } = await this.client.call("runs.find", { runId });
      if (model === this.settings.model) return;
      const text = `A continued run keeps its model, ${model}. To change it, press Esc and send a message.`;
      this.onChange([{ level: "warning", code: "model_kept", text }]);
    });

  /** Leaves plan mode, and starts a run that carries out this run's plan. The session keeps that permission. */
  implement = (runId: string, permission: Permission) =>
    this.#queued(async () => {
      await this.#configure(permission === this.settings.permission ? {} : { permission });
      await this.client.call("plans.implement", { runId, attended: true, permission });
    });

  async interrupt() {
    if (!this.#holdsMessages) await this.#queue;
    const { liveRunId } = await this.client.call("sessions.get", { sessionId: this.sessionId, limit: 1 });
    if (liveRunId) await this.client.call("runs.interrupt", { runId: liveRunId });
  }
}
