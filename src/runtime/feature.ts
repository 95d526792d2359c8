import type { Section } from "../agent/prompt/sections.ts";
import type { Decision } from "../protocol/decisions.ts";
import type { Refusal } from "../protocol/records.ts";
import type { TrustList } from "../protocol/trust.ts";
import type { Watcher, Work } from "../sandbox/watch.ts";
import type { Store } from "../store/store.ts";
import type { Method } from "./method.ts";
import type { ProjectContext } from "./project.ts";
import type { Ending } from "./run/ending.ts";
import type { Run } from "./run/run.ts";
import type { Services } from "./services.ts";
import type { Tool, ToolCall, ToolContext, ToolOutput } from "./tool.ts";

/** A feature's word on a reply with no calls: send the model back to work with a hidden message, or end the run. */
export type StopVerdict = { remind: string; inSameTransaction?: () => void } | { end: Ending };

/** A feature's word against a call: refuse it, or have the person asked whatever the run's permission. */
export type Objection = { refusal: Refusal } | { ask: string };

export interface Feature {
  id: string;
  /** `xagent plugins disable` or a profile can turn it off, with its tools, sections and methods. */
  optional?: boolean;
  /** An optional feature that waits for `xagent plugins enable`. */
  offByDefault?: boolean;
  /** For an optional feature: its line in `xagent plugins`. */
  description?: string;
  /** Read only while the feature is on, so a getter that `require`s them costs nothing while it is off. */
  tools?: Tool[];
  /** For each group of methods, such as `wiki`, the module that has them. It is loaded when one is first called. */
  methods?: Record<string, () => Promise<{ methods: Record<string, Method> }>>;
  /** Dynamic sections. Asked for at a run's start, after a compaction, and when a tool enters a new folder. */
  sections?(run: Run): Section[];
  /** Awaited before the run's first request. */
  atStart?(run: Run): void | Promise<void>;
  screensPrompts?(run: Run): boolean;
  /** Sees the person's request and each later message first, if it `screensPrompts`. Returns a reason to refuse it. */
  onPrompt?(run: Run, text: string, signal: AbortSignal): undefined | Promise<string | undefined>;
  /** What has happened outside any call since the model last heard. It is told before the next request. */
  news?(run: Run): string | undefined;
  /** Whether `beforeCall` has a say on that tool. */
  guards?(run: Run, tool: string): boolean;
  /** A step of the gate, after the host's policy and before the person. It cannot allow anything. */
  beforeCall?(call: ToolCall): undefined | Promise<Objection | undefined>;
  /** Awaited before the call's result is stored. */
  afterCall?(call: ToolCall, output: ToolOutput): void | Promise<void>;
  /** A decision has begun to wait for the person. */
  onDecision?(run: Run, decision: Decision): void;
  /** Wraps each call that can change something. Such calls run one at a time. */
  aroundChange?(context: ToolContext, change: () => Promise<ToolOutput>): Promise<ToolOutput>;
  /** Work is about to start that may change files without naming them. */
  watchWork?(run: Run, work: Work): Promise<Watcher | undefined> | undefined;
  beforeStop?(run: Run): StopVerdict | undefined | Promise<StopVerdict | undefined>;
  /** What it would start for a project or a plugin, once the person has agreed. */
  needsTrust?(site: ProjectContext): TrustList | undefined;
  /** For `xagent doctor`, while the feature is on: says what works, or throws what to do. */
  check?(services: Services): Promise<string>;
  /** Called once the run has settled. The process waits for it before it exits, so it must be quick. */
  afterRun?(run: Run): void | Promise<void>;
  /** The session has moved or is a new fork, so the model may not have seen all that its values say. */
  afterBranching?(store: Store, sessionId: string): void;
  /** A session that held something has been removed. What the feature stored of it must leave the disk. */
  afterRemoval?(services: Services): Promise<void>;
  /** Lets go of what the feature holds for one session, or for all of them when the process ends. */
  release?(sessionId?: string): void | Promise<void>;
}
