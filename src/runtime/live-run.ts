/** A run that this process drives, from its first write to its last: an agent, joined to the store and the features. */

import { Agent } from "../agent/agent.ts";
import { type Ending, FINISHED, type SharedCost } from "../agent/budget.ts";
import { runDirectCall } from "../agent/calls.ts";
import { compact } from "../agent/compaction.ts";
import type { Approvals } from "../agent/gate.ts";
import { loop } from "../agent/loop.ts";
import { continuationNote } from "../agent/prompt/notes.ts";
import { prefixKey } from "../agent/prompt/prefix.ts";
import { newId } from "../lib/ids.ts";
import { memoize } from "../lib/memoize.ts";
import { cutEnd, firstLine } from "../lib/text.ts";
import { XagentError } from "../protocol/errors.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import type { Model } from "../providers/model.ts";
import { reserveDiskSpace, type Store } from "../store/store.ts";
import { storedApprovals } from "./approvals.ts";
import { fallbacksOf } from "./fallback.ts";
import type { ChildRequest, Run, RunHooks, RunResult } from "./feature.ts";
import { agentHooks, bindTool } from "./hooks.ts";
import type { ProjectContext } from "./project.ts";
import { featureTools, prefixOf, renewRunConfig } from "./run-config.ts";
import { type RunSetup, type RunTask, setupOfChild, setupOfFork, setupOfNextSlice } from "./run-setup.ts";
import type { Services } from "./services.ts";
import { assertIdle } from "./session.ts";
import { endingOf, settle, settleWithoutRoom } from "./settle.ts";
import { StoredInbox, storedLog } from "./stored-log.ts";
import { watchOver } from "./watchdog.ts";

const MAX_GOAL_CHARS = 20_000;

export class LiveRun implements Run {
  readonly runId: string;
  readonly sessionId: string;
  readonly transcriptId: string;
  readonly scratchId: string;
  readonly parent: LiveRun | undefined;
  readonly parentRunId: string | null;
  readonly resumedFromRunId: string | null;
  readonly slice: number;
  readonly task: RunTask["kind"];
  readonly config: RunConfig;
  readonly model: Model;
  readonly project: ProjectContext;
  readonly sharedCost: SharedCost;
  readonly approvals: Approvals;
  readonly agent: Agent;
  /** Those of each feature that is on. */
  readonly hooks: RunHooks[] = [];
  readonly once: Run["once"] = memoize<Run>(this);

  readonly #inbox: StoredInbox;
  readonly #children = new Set<LiveRun>();
  #lastStartEntry = 0;
  #result: Omit<RunResult, "text"> = {};

  /** Call it in a transaction. The work starts afterwards, so that the caller has the id before anything happens. */
  static start(services: Services, setup: RunSetup): LiveRun {
    const run = new LiveRun(services, setup);
    run.#begin();
    services.liveRuns.set(run.runId, run);
    if (run.parent) run.parent.#children.add(run);
    setImmediate(() => run.#drive());
    return run;
  }

  private constructor(
    readonly services: Services,
    readonly setup: RunSetup,
  ) {
    const { config, model, task, parent } = setup;
    this.runId = setup.runId ?? newId("run");
    this.sessionId = setup.sessionId;
    this.transcriptId = setup.transcriptId ?? setup.sessionId;
    this.scratchId = setup.scratchId ?? parent?.scratchId ?? setup.sessionId;
    this.parent = parent;
    this.parentRunId = parent?.runId ?? null;
    this.resumedFromRunId = task.kind === "continue" ? task.from : null;
    this.slice = setup.slice ?? 1;
    this.task = task.kind;
    this.config = config;
    this.model = model;
    this.project = setup.project;
    this.sharedCost = setup.sharedCost ?? { spentUsd: 0 };
    this.approvals = storedApprovals(this, setup.host.policy);
    this.#inbox = new StoredInbox(this);
    const otherTools = () => [...featureTools(services), ...(parent ? parent.setup.tools : [])];
    this.agent = new Agent({
      config,
      model,
      openFallback: fallbacksOf(this),
      tools: setup.tools.map((tool) => bindTool(tool, this)),
      isWithheld: (name) => otherTools().some((tool) => tool.name === name),
      request: "request" in task ? task.request : "",
      log: storedLog(this),
      inbox: this.#inbox,
      approvals: this.approvals,
      hooks: agentHooks(this, { hasSections: !setup.system }),
      redactor: services.redactor,
      sharedCost: this.sharedCost,
      wasAnswered:
        !!parent?.agent.wasAnswered || (task.kind === "continue" && hasReply(services.store, this.transcriptId)),
      parentClock: parent?.agent.clock,
      end: (ending) => this.#end(ending),
    });
    if (setup.window) this.agent.window = setup.window;
    this.signal.addEventListener("abort", () => this.#stopChildren());
  }

  /** Stores the run's start, and whatever it begins from. */
  #begin() {
    const { runId, sessionId, transcriptId, parentRunId, resumedFromRunId, slice, config, agent } = this;
    const { store, owner, redactor, home, features } = this.services;
    const { task, tools, system, notices = [] } = this.setup;
    const from = task.kind === "request" && !this.parent ? this.setup.host.sender : undefined;
    const command = task.kind === "call" ? task.call.command : undefined;
    const { request } = agent;
    const goal = cutEnd(redactor.redact(command ? `!${command}` : request), MAX_GOAL_CHARS);

    if (!this.parent) assertIdle(store, sessionId);
    reserveDiskSpace(home.stateDir);
    const ids = { runId, sessionId, transcriptId, parentRunId, resumedFromRunId };
    store.runs.create({ ...ids, owner: owner.claim(), config, checklist: [], goal, request });
    store.sessions.noteRequest(transcriptId, firstLine(goal, 100));
    this.emit({ type: "run.started", request: request && goal, command, pins: config, resumedFromRunId, slice, from });
    for (const { id, optional, attach } of features) {
      const hooks = !optional || config.features.includes(id) ? attach?.(this) : undefined;
      if (hooks) this.hooks.push(hooks);
    }
    if (this.hooks.some(({ onPrompt }) => onPrompt)) store.steering.holdAll(runId);
    for (const notice of notices) this.emit({ type: "notice", ...notice });

    // These ask nothing under the session's prefix, so they leave it as it is.
    if (task.kind === "call" || task.kind === "compact") return void agent.transcript.load();
    agent.transcript.open(prefixKey(config, agent.tools), () => {
      const prefix = prefixOf(this.services, config, tools);
      return system ? { ...prefix, system } : prefix;
    });
    agent.sendSections();
    if (task.kind === "continue") {
      // The person said nothing new, so the model gets a note, not a turn.
      const [checkpoint] = store.events.latest(task.from, "checkpoint", 1);
      const chars = agent.window.checkpointChars;
      agent.addNote(
        continuationNote(store.runs.get(task.from), request, agent.hooks.recap(chars / 3), checkpoint, chars),
      );
    }
    if (task.parts) agent.transcript.append({ kind: "request", parts: task.parts, from });
  }

  async #drive() {
    const { liveRuns, notifiers, home } = this.services;
    try {
      using _watching = watchOver(this);
      await this.#work();
    } catch (error) {
      const ending = this.agent.stoppedBy ?? endingOf(error, home.stateDir);
      this.stop(ending);
      await this.#end(ending);
    }
    // Clients hear of the end first. A settled run takes no more events, so there is nobody to tell of a failure.
    await new Promise(setImmediate);
    await Promise.allSettled(this.hooks.map(async (hooks) => hooks.onEnd?.()));
    liveRuns.delete(this.runId);
    if (this.parent) this.parent.#children.delete(this);
    notifiers.events.notify();
  }

  async #work() {
    const { task } = this.setup;
    if (task.kind === "request" || task.kind === "continue") {
      await this.#inbox.screenRequest(async () => {
        for (const hooks of this.hooks) await hooks.onStart?.();
        this.#lastStartEntry = this.services.store.entries.leafOf(this.transcriptId) ?? 0;
      });
      const ending = await this.hooks.find(({ work }) => work)?.work?.();
      this.signal.throwIfAborted();
      if (ending && (await this.#end(ending))) return;
      return loop(this.agent);
    }
    if (task.kind === "compact") await compact(this.agent, "manual", task.focus);
    else await runDirectCall(this.agent, { ...task.call, tool: bindTool(task.call.tool, this) });
    this.signal.throwIfAborted();
    await this.#end(FINISHED);
  }

  /** Settles the run and starts its next slice, unless the person sent a message just as the model was stopping. */
  async #end(ending: Ending): Promise<boolean> {
    const { store, notifiers, home } = this.services;
    const mustGoOn = () =>
      (ending.code === "finished" || ending.code === "needs_person") && !this.signal.aborted && !this.#inbox.isEmpty();
    // Children settle first, so that a parent's last event is the last of them all.
    if (this.#children.size > 0) await notifiers.events.until(() => this.#stopChildren() === 0 || undefined);
    const exact = mustGoOn() ? ending : await this.#beforeEnd(ending);
    if (!mustGoOn()) await this.#inbox.screenLast();
    try {
      // One transaction, so that a message is either seen here or refused, and no other run slips in between slices.
      const hasEnded = store.transaction(() => {
        if (mustGoOn()) return false;
        this.#settle(ending, exact);
        return true;
      });
      if (!hasEnded) return false;
    } catch (error) {
      const failure = ending.code === "storage" ? ending : endingOf(error, home.stateDir);
      settleWithoutRoom(this.services, this, { ...failure, text: this.agent.text });
    }
    this.stop(ending);
    return true;
  }

  async #beforeEnd(ending: Ending): Promise<Ending> {
    if (ending.code === "finished" || this.signal.aborted) return ending;
    if (ending.code === "slice_complete" && this.#hasNextSlice()) return ending;
    let exact = ending;
    for (const hooks of this.hooks) exact = (await hooks.beforeEnd?.(exact)) ?? exact;
    return exact;
  }

  /** What follows from the end depends on `ending`, and `exact` is what is stored. */
  #settle(ending: Ending, exact: Ending) {
    const { runId, agent, services } = this;
    const nextId = ending.code === "slice_complete" && this.#hasNextSlice() ? newId("run") : undefined;
    const isOutOfBudget = ending.code === "slice_complete" || ending.code === "cost_limit";
    const checkpoint = () => {
      const { checklist } = services.store.runs.get(runId);
      return {
        type: "checkpoint",
        reason: ending.reason ?? "",
        checklist,
        ...agent.workLog.summary(agent.text),
      } as const;
    };
    settle(services, this, {
      ...exact,
      ...(ending.code === "finished" && this.#result),
      text: agent.text,
      checkpoint: isOutOfBudget ? checkpoint() : undefined,
      runningCalls: agent.runningCalls,
      continuedAsRunId: nextId,
    });
    if (nextId) LiveRun.start(services, setupOfNextSlice(this, nextId));
  }

  #hasNextSlice(): boolean {
    const { runs } = this.services.store;
    const { slices } = this.config.limits;
    // With no limit on slices, one that got nothing done would repeat for ever.
    const isAllowed = slices === 0 ? this.agent.budget.toolCalls > 0 : this.slice < slices;
    return isAllowed && !runs.isInterruptAsked(this.runId) && runs.isLive(this.runId);
  }

  /** Returns how many are still live. */
  #stopChildren(): number {
    for (const child of this.#children) child.stop({ code: "aborted", reason: "Its parent stopped." });
    return this.#children.size;
  }

  // The rest is the handle that features get. feature.ts describes it.

  startChild(request: ChildRequest): Run {
    const { services } = this;
    if (this.signal.aborted)
      throw new XagentError("run_not_live", `${this.runId} has stopped, and can start no subagent.`);
    return services.store.transaction(() => LiveRun.start(services, setupOfChild(this, request)));
  }

  async fork(config: RunConfig): Promise<Run> {
    const { services, sessionId, setup } = this;
    const own = await renewRunConfig(services, config, { sessionId, permission: config.permission }, setup.host);
    this.signal.throwIfAborted();
    return services.store.transaction(() => LiveRun.start(services, setupOfFork(this, own, this.#lastStartEntry)));
  }

  stop(ending: Ending, { afterHandoff = false } = {}) {
    if (afterHandoff) this.agent.endAfterHandoff = ending;
    else this.agent.stop(ending);
  }

  setResult({ text, ...result }: RunResult) {
    this.agent.text = text ?? this.agent.text;
    Object.assign(this.#result, result);
  }

  nearlySpent() {
    const { budget, clock } = this.agent;
    return budget.nearlySpent(clock.workedMs, this.slice === this.config.limits.slices);
  }

  refreshSections() {
    this.agent.sectionsAreStale = true;
  }

  get signal() {
    return this.agent.signal;
  }

  get window() {
    return this.agent.window;
  }

  get gate() {
    return this.agent.gate;
  }

  readonly wasSummarised: Run["wasSummarised"] = (callId) => {
    const { summary, entries } = this.agent.transcript;
    return summary !== undefined && !entries.some((entry) => entry.kind === "result" && entry.callId === callId);
  };
  readonly asked: Run["asked"] = () => this.agent.asked();
  readonly emit: Run["emit"] = (event) => this.agent.emit(event);
  readonly notice: Run["notice"] = (level, code, text) => this.agent.notice(level, code, text);
  readonly reply: Run["reply"] = (text) => this.agent.reply(text);
  readonly addNote: Run["addNote"] = (text) => this.agent.addNote(text);
  readonly noteChangedFile: Run["noteChangedFile"] = (path) => this.agent.workLog.noteFile(path);
  readonly transaction: Run["transaction"] = (work) => this.agent.log.transaction(work);
  readonly waitingFor: Run["waitingFor"] = (what) => this.agent.clock.during(what);
}

const hasReply = ({ entries }: Store, transcriptId: string) =>
  entries.walkBack(transcriptId).some(({ kind }) => kind === "reply");
