/** The feature API: what a feature declares, the hooks that it can add to a run, and its handle on that run. */

import type { FinalReply, StopVerdict } from "../agent/agent.ts";
import type { Ending, SharedCost } from "../agent/budget.ts";
import type { Approvals, Gate, Objection } from "../agent/gate.ts";
import type { Section } from "../agent/prompt/sections.ts";
import type { WindowShares } from "../agent/prompt/window.ts";
import type { ToolOutput } from "../agent/tool.ts";
import type { Home } from "../lib/home.ts";
import type { Decision } from "../protocol/decisions.ts";
import type { EventBody, Notice } from "../protocol/events.ts";
import type { Plan } from "../protocol/records.ts";
import type { Boundary, Plugin, RunConfig } from "../protocol/run-config.ts";
import type { FoundFile, TrustList } from "../protocol/trust.ts";
import type { Model } from "../providers/model.ts";
import type { ConfigKey } from "./config.ts";
import type { Method } from "./method.ts";
import type { ConfigRequest, ProjectContext } from "./project.ts";
import type { Services } from "./services.ts";
import type { Tool, ToolCall } from "./tool.ts";

/**
 * It is loaded at every launch, so it holds only descriptions and the `import()`s of the rest. ui/ adds three fields:
 * `subcommands` (ui/cli/subcommand.ts), `slashCommands` (ui/slash-commands.ts) and `terminal` (ui/terminal/context.ts).
 */
export interface Feature {
  id: string;
  /** `xagent plugins disable` or a profile can turn it off, with its tools, hooks and methods. */
  optional?: boolean;
  /** An optional feature that waits for `xagent plugins enable`. */
  offByDefault?: boolean;
  /** For an optional feature: its line in `xagent plugins`. */
  description?: string;
  /** Its keys in config.json, made with `configKey`. */
  configKeys?: ConfigKey[];
  tools?: Tool[];
  /** For each group of methods, such as `wiki`, the module that has them. It is loaded when one is first called. */
  methods?: Record<string, LoadMethods | LoadMethods[]>;
  /** Its methods depend on which runs are live, so runs whose process has died are settled before each. */
  readsRuns?: boolean;
  /** More plugins for a project, besides those that are installed in xagent's home. */
  plugins?(project: ProjectContext): Plugin[];
  /** The project's boundary, with more paths closed. It never opens one. */
  narrowBoundary?(project: ProjectContext): Boundary;
  /** Its part of a run's configuration, before that is fixed. */
  configure?(request: ConfigRequest): Partial<RunConfig> | undefined | Promise<Partial<RunConfig> | undefined>;
  /** For a new request, once the rest of the configuration is known. It throws if the run should not start. */
  complete?(config: RunConfig, services: Services, notices: Notice[]): Promise<RunConfig> | undefined;
  /** Added to the system prompt, which is stored with the session. Whatever can change is a section instead. */
  systemPrompt?(config: RunConfig): string;
  /** Called once for each run, in the transaction that starts it. State for that run lives in the closure. */
  attach?(run: Run): RunHooks | undefined;
  /** What it would start for a project or a plugin, once the person has agreed. */
  needsTrust?(project: ProjectContext): TrustList | undefined | Promise<TrustList | undefined>;
  /** The files that it reads for a project, for the welcome and `xagent doctor`. It starts nothing. */
  foundFiles?(project: ProjectContext): FoundFile[] | undefined | Promise<FoundFile[] | undefined>;
  /** Its folders that could carry an answer into an evaluation. They are hidden even while the feature is off. */
  hiddenFromTrials?(home: Home): string[];
  /** For `xagent doctor`, while the feature is on: says what works, or throws what to do. */
  check?(services: Services): Promise<string>;
  /** A process that has lost its terminal exits when its runs have settled, unless this says that it still has a user. */
  isInUse?(): boolean;
  /** Lets go of what the feature holds for one session, or for all of them when the process ends. */
  release?(sessionId?: string): void | Promise<void>;
}

/** In the order in which a run calls them. Features are called in the order of their list. */
export interface RunHooks {
  /** Asked for at the start, after a compaction or a message, and after `refreshSections`. */
  sections?(sent: string[]): Section[];
  /** What the model must still know after a compaction or in the next slice, in about `chars` characters. */
  recap?(chars: number): string;
  /** Its result is disposed of when the run waits for the person, or ends. After a wait, it is called again. */
  whileWorking?(): Disposable;
  /** Awaited before the first request. */
  onStart?(): void | Promise<void>;
  /** Sees the person's request and each later message before the model does. Returns a reason to refuse it. */
  onPrompt?: ((text: string, signal: AbortSignal) => Promise<string | undefined>) | undefined;
  /** Does a request in place of the agent's loop, which then runs only for a message that came meanwhile. */
  work?(): Promise<Ending>;
  beforeRequest?(): void;
  /** A step of the gate, after the host's policy and before the person. */
  beforeCall?(call: ToolCall): Objection | undefined | Promise<Objection | undefined>;
  /** Wraps each call that can change something. Such calls run one at a time. */
  aroundChange?(call: ToolCall, change: () => Promise<ToolOutput>): Promise<ToolOutput>;
  /** Awaited before the result is stored. It runs inside `aroundChange`, so a formatter's edit is undone with the call. */
  afterCall?(call: ToolCall, output: ToolOutput): void | Promise<void>;
  /** A decision has begun to wait for the person. */
  onDecision?(decision: Decision): void;
  /** The first verdict counts. With none, the run finishes. */
  beforeStop?(reply: FinalReply): StopVerdict | undefined | Promise<StopVerdict | undefined>;
  /** The model has stopped without finishing, and no slice follows. It may return a more exact ending. */
  beforeEnd?(ending: Ending): Promise<Ending | undefined>;
  /** Called once the run has settled. The process waits for it before it exits, so it must be quick. */
  onEnd?(): void | Promise<void>;
}

/** A live run, as a feature sees it. */
export interface Run {
  readonly runId: string;
  readonly sessionId: string;
  /** The conversation that it writes to: its session's, or a subagent's own. */
  readonly transcriptId: string;
  /** The key of its jobs, temp folders and browser, as `release` takes it: its session's id, or a fork's own. */
  readonly scratchId: string;
  readonly parent: Run | undefined;
  readonly parentRunId: string | null;
  readonly resumedFromRunId: string | null;
  /** Its place in a chain of slices, from 1. */
  readonly slice: number;
  /** Only `request` and `continue` run the agent's loop. */
  readonly task: "request" | "continue" | "call" | "compact";
  readonly config: Readonly<RunConfig>;
  readonly model: Model;
  readonly window: Readonly<WindowShares>;
  readonly sharedCost: Readonly<SharedCost>;
  readonly project: ProjectContext;
  readonly services: Services;
  /** Aborts when the run stops. */
  readonly signal: AbortSignal;
  /** For a tool that learns more of a call's effect while it runs. */
  readonly gate: Gate;
  readonly approvals: Pick<Approvals, "ask" | "isRemembered" | "permission">;

  /** All that the person has asked of this run. */
  asked(): string;
  /** The limit that will end the run, such as "320 tool calls", once most of it is used. */
  nearlySpent(): string | undefined;
  /** Whether a summary has taken the place of that call's result. */
  wasSummarised(callId: string): boolean;
  emit(event: EventBody): void;
  /** Tells the person. */
  notice(level: Notice["level"], code: string, text: string): void;
  /** Tells the model. */
  addNote(text: string): void;
  /** For `work`: the run's answer, stored as a reply of the model's. */
  reply(text: string): void;
  refreshSections(): void;
  /** For the checkpoint. `path` is from the workspace's root, if it is inside. */
  noteChangedFile(path: string): void;
  /** Stores all of `work`'s writes or none, and nothing once the run has settled. A failure stops the run. */
  transaction(work: () => void): void;
  /** Until it is disposed of, the stall limits know that the run waits for this. */
  waitingFor(what: "tool" | "child"): Disposable;
  /** `output` and `plan` count only if the run finishes. */
  setResult(result: RunResult): void;
  /** With `afterHandoff`, the model first gets one more request, in which to say what is left. */
  stop(ending: Ending, options?: { afterHandoff: boolean }): void;
  startChild(child: ChildRequest): Run;
  /** Starts a child with this run's conversation and request. `config` gives it a workspace of its own. */
  fork(config: RunConfig): Promise<Run>;
  /** Calls `make` the first time, and gives the same value from then on: a cache that tools and hooks share. */
  once<Value>(make: (run: Run) => Value): Value;
}

export interface RunResult {
  text?: string;
  output?: unknown;
  plan?: Plan;
}

export interface ChildRequest {
  /** No wider than the parent's. */
  config: RunConfig;
  model: Model;
  brief: string;
  /** A stopped child to go on with. */
  continues?: string | undefined;
}

/** In a list, a later one is loaded only if the earlier ones do not have the method. */
type LoadMethods = () => Promise<{ methods: Record<string, Method> }>;
