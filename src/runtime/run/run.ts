/** A live run: its terms, its state, and the one way that it writes. The steps that move it are in the files beside. */

import { shareWindow, type WindowShares } from "../../agent/compaction/window.ts";
import type { HostPolicy } from "../../agent/gate/policy.ts";
import { joinRequests } from "../../agent/prompt/notes.ts";
import { newId } from "../../lib/ids.ts";
import type { EventBody, Notice } from "../../protocol/events.ts";
import type { ChecklistItem, Plan, Status } from "../../protocol/records.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Usage } from "../../protocol/usage.ts";
import type { Model } from "../../providers/model.ts";
import type { Feature } from "../feature.ts";
import type { Services } from "../services.ts";
import type { Tool } from "../tool.ts";
import { Budget, type SharedCost } from "./budget.ts";
import { RunClock } from "./clock.ts";
import { type Ending, endingOf } from "./ending.ts";
import { Evidence } from "./evidence.ts";
import { recordEvent } from "./journal.ts";
import { Transcript } from "./transcript.ts";

interface RunTerms {
  sessionId: string;
  /** For a child: who started it, and the conversation of its own that it works in. */
  child?: { parent: Run; transcriptId: string };
  config: RunConfig;
  model: Model;
  tools: Tool[];
  policy: HostPolicy | undefined;
  /** The person's words, verbatim. */
  request: string;
  /** For a run that has no request, and only carries out a command that the person typed. */
  command?: string;
  /** In place of the system prompt and of every section. */
  system?: string | undefined;
  checklist: ChecklistItem[];
  resumedFromRunId: string | null;
  /** This run's place in a chain of slices, from 1. */
  slice: number;
  purse: SharedCost;
}

export class Run {
  readonly runId = newId("run");
  readonly sessionId: string;
  readonly transcriptId: string;
  readonly parentRunId: string | null;
  readonly config: RunConfig;
  /** The required features, and the optional ones that the config name. */
  readonly features: Feature[];
  /** Those that are live. */
  readonly children = new Set<Run>();
  readonly policy: HostPolicy | undefined;
  readonly transcript: Transcript;
  readonly clock: RunClock;
  readonly budget: Budget;
  readonly evidence: Evidence;
  /** The folders in which a tool has touched something, the latest last. */
  readonly folders = new Set<string>();

  window: WindowShares;
  checklist: ChecklistItem[];
  /** The text of the latest reply. */
  text = "";
  output: unknown = null;
  plan: Plan | undefined;
  /** Set when the run is to end this way once the model has written its handoff. */
  windDown: Ending | undefined;
  sectionsAreStale = true;
  /** After a summary has failed, the step at which to try again. */
  compactAgainAt = 0;
  /** The calls that have been let run and have no result yet. */
  readonly callsUnderWay = new Set<string>();
  /** Calls that did something, as opposed to the model's own bookkeeping. */
  callsOfSubstance = 0;
  cutRepliesInARow = 0;
  /** Why `signal` aborted. */
  stoppedBy: Ending | undefined;

  readonly #abort = new AbortController();
  readonly signal = this.#abort.signal;

  constructor(
    readonly services: Services,
    readonly terms: RunTerms,
  ) {
    this.sessionId = terms.sessionId;
    this.transcriptId = terms.child?.transcriptId ?? terms.sessionId;
    this.parentRunId = terms.child?.parent.runId ?? null;
    this.config = terms.config;
    this.features = services.features.filter(({ id, optional }) => !optional || terms.config.features.includes(id));
    this.policy = terms.policy;
    this.checklist = terms.checklist;
    this.window = shareWindow(terms.model.contextWindow, terms.model.maxOutput);
    this.transcript = new Transcript(services.store, this);
    this.clock = new RunClock(terms.config.limits, terms.child?.parent.clock);
    this.budget = new Budget(terms.config.limits, terms.purse);
    this.evidence = new Evidence(terms.config.workspaceRoot, (text) => services.redactor.redact(text));
  }

  /** The first cause wins. */
  stop(ending: Ending) {
    this.stoppedBy ??= ending;
    this.#abort.abort();
    this.stopChildren();
  }

  stopChildren() {
    for (const child of this.children) child.stop({ code: "aborted", reason: "Its parent stopped." });
  }

  /**
   * Makes `work`'s writes all or nothing. It does not throw: a failure stops the run, which the loop sees at its next
   * step. Nothing is written once the run has settled, even if another process settled it.
   */
  record(work: () => void) {
    const { store, home } = this.services;
    if (store.sql.inTransaction) return work();
    try {
      store.transaction(() => {
        if (store.runs.isLive(this.runId)) work();
        else this.stop({ code: "stalled", reason: "Another process settled this run." });
      });
    } catch (error) {
      this.stop(endingOf(error, home.stateDir));
    }
  }

  emit(body: EventBody) {
    if (body.type !== "heartbeat") this.clock.progress();
    this.record(() => recordEvent(this.services, this, body));
  }

  notice(level: Notice["level"], code: string, text: string) {
    this.emit({ type: "notice", level, code, text });
  }

  setStatus(status: Status) {
    this.record(() => {
      this.services.store.runs.setStatus(this.runId, status);
      this.emit({ type: "run.status", status });
    });
  }

  /** Counts what a request used. `contextTokens` is null for one that was not the conversation itself. */
  charge(usage: Usage | null | undefined, contextTokens: number | null) {
    if (!usage) return;
    const total = this.budget.charge(usage);
    this.record(() => {
      this.services.store.runs.setUsage(this.runId, total);
      this.emit({ type: "usage.updated", usage: total, contextTokens, contextWindow: this.window.contextWindow });
    });
  }

  /** A limit must hold also on a server that reports no usage. Clients are never shown these guesses as usage. */
  chargeByEstimate(inputTokens: number, outputTokens: number) {
    const { costUsd, newTokens } = this.config.limits;
    if (costUsd === 0 && newTokens === 0) return;
    if (this.budget.estimatedTokens === 0) {
      this.notice(
        "warning",
        "usage_estimated",
        "The service reports no usage, so the limits go by estimates, with nothing cached.",
      );
    }
    const tokens = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 };
    this.budget.estimatedTokens += inputTokens + outputTokens;
    this.terms.purse.spentUsd += this.terms.model.costOf?.(tokens, this.config.fastMode) ?? 0;
  }

  /** For when a service turns out to hold less than it was said to. */
  shrinkWindow(contextWindow: number) {
    this.window = shareWindow(contextWindow, this.terms.model.maxOutput);
  }

  /** All that the person has asked of this run. */
  asked(): string {
    return joinRequests(this.terms.request, this.services.store.steering.delivered(this.runId));
  }
}

/** The terms of a run that continues no other. */
export const firstSlice = () => ({ checklist: [], resumedFromRunId: null, slice: 1, purse: { spentUsd: 0 } });
