/** The agent's state, and all that it is given. It knows nothing of a database, a terminal or a feature. */
import { newId } from "../lib/ids.ts";
import type { Redactor } from "../lib/redaction/redactor.ts";
import type { Entry } from "../protocol/conversation.ts";
import type { EventBody, Notice } from "../protocol/events.ts";
import type { Sender } from "../protocol/records.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import type { Usage } from "../protocol/usage.ts";
import type { Model } from "../providers/model.ts";
import { Budget, type Ending, type SharedCost } from "./budget.ts";
import { RunClock } from "./clock.ts";
import { type Approvals, Gate, type Objection } from "./gate.ts";
import { joinRequests } from "./prompt/notes.ts";
import { compileSections, type Section } from "./prompt/sections.ts";
import { shareWindow, type WindowShares } from "./prompt/window.ts";
import type { AgentTool, ToolOutput, ValidCall } from "./tool.ts";
import { type EntryLog, Transcript } from "./transcript.ts";
import { WorkLog } from "./work-log.ts";

/** Where the agent writes: events for clients, and entries for the model's next request. */
export interface EventLog extends EntryLog {
  emit(event: EventBody): void;
  /** Stores all of `work`'s writes or none. It does not throw: a failure stops the agent. */
  transaction(work: () => void): void;
}

/** The messages that the person sends while the agent works. */
export interface Inbox {
  isEmpty(): boolean;
  /** Resolves when each waiting message has been checked, and is ready or dropped. */
  screen(): Promise<void>;
  hasReady(): boolean;
  /** Call it in a transaction, so that no message is lost or delivered twice. */
  take(): { text: string; entry: Entry; from?: Sender | undefined }[];
  /** The texts of those that were taken. */
  delivered(): string[];
}

/** A reply with no calls. */
export interface FinalReply {
  text: string;
  /** Set if the budget is spent. */
  outOfBudget: Ending | undefined;
}

/** Sends the model back to work with a hidden message, or ends the run. */
export type StopVerdict = { remind: string; inSameTransaction?: () => void } | { end: Ending };

/** The points at which the rest of the product joins the loop. */
export interface AgentHooks {
  /** The parts of the prompt that can change. `sent` are the ids of those that the model has. */
  sections(sent: string[]): Section[];
  /** What to restate beside the request after a compaction, in about `chars` characters. */
  recap(chars: number): string;
  beforeRequest(): void;
  beforeCall(call: ValidCall): Promise<Objection | undefined>;
  aroundCall(call: ValidCall, run: () => Promise<ToolOutput>): Promise<ToolOutput>;
  beforeStop(reply: FinalReply): Promise<StopVerdict | undefined>;
}

export interface AgentOptions {
  config: RunConfig;
  model: Model;
  /** Opens the next model to try when this one is overloaded or limited, if there is one. */
  openFallback(): Promise<Model | undefined>;
  tools: AgentTool[];
  /** Whether a tool of that name exists, although this run was not given it. */
  isWithheld(tool: string): boolean;
  /** The person's words, verbatim. */
  request: string;
  log: EventLog;
  inbox: Inbox;
  approvals: Approvals;
  hooks: AgentHooks;
  redactor: Redactor;
  sharedCost: SharedCost;
  /** Whether the provider has answered the run that this one continues, or its parent. */
  wasAnswered: boolean;
  parentClock?: RunClock | undefined;
  /** Ends the run. Resolves to false if a message came first, so that the agent must go on. */
  end(ending: Ending): Promise<boolean>;
}

export class Agent {
  readonly config: RunConfig;
  readonly openFallback: AgentOptions["openFallback"];
  readonly tools: AgentTool[];
  readonly isWithheld: AgentOptions["isWithheld"];
  readonly request: string;
  readonly log: EventLog;
  readonly inbox: Inbox;
  readonly approvals: Approvals;
  readonly hooks: AgentHooks;
  readonly redactor: Redactor;
  readonly sharedCost: SharedCost;
  readonly end: AgentOptions["end"];

  readonly transcript: Transcript;
  readonly gate = new Gate(this);
  readonly clock: RunClock;
  readonly budget: Budget;
  readonly workLog: WorkLog;
  /** The calls that have started and have no result yet. */
  readonly runningCalls = new Set<string>();

  /** A fallback may take its place. */
  model: Model;
  window: WindowShares;
  /** The text of the latest reply. */
  text = "";
  /** Set when the run is to end this way once the model has written its handoff. */
  endAfterHandoff: Ending | undefined;
  /** Once it has, the address and the key are known to be right, so a failure is worth waiting out. */
  wasAnswered: boolean;
  sectionsAreStale = true;
  /** After a summary has failed, the step at which to try again. */
  compactAgainAt = 0;
  cutRepliesInARow = 0;
  unusableRepliesInARow = 0;
  /** Why `signal` aborted. */
  stoppedBy: Ending | undefined;

  readonly #abort = new AbortController();
  readonly signal = this.#abort.signal;

  constructor(options: AgentOptions) {
    this.config = options.config;
    this.model = options.model;
    this.openFallback = options.openFallback;
    this.tools = options.tools;
    this.isWithheld = options.isWithheld;
    this.request = options.request;
    this.log = options.log;
    this.inbox = options.inbox;
    this.approvals = options.approvals;
    this.hooks = options.hooks;
    this.redactor = options.redactor;
    this.sharedCost = options.sharedCost;
    this.end = options.end;
    this.wasAnswered = options.wasAnswered;

    const { config, model, log, redactor } = options;
    this.window = shareWindow(model.contextWindow, model.maxOutput);
    this.transcript = new Transcript(log);
    this.clock = new RunClock(config.limits, options.parentClock);
    this.budget = new Budget(config.limits, options.sharedCost);
    this.workLog = new WorkLog(config.workspaceRoot, (text) => redactor.redact(text));
  }

  /** The first cause wins. */
  stop(ending: Ending) {
    this.stoppedBy ??= ending;
    this.#abort.abort();
  }

  emit(event: EventBody) {
    if (event.type !== "heartbeat") this.clock.progress();
    this.log.transaction(() => this.log.emit(event));
  }

  notice(level: Notice["level"], code: string, text: string) {
    this.emit({ type: "notice", level, code, text });
  }

  /** A message to the model that the person does not see. */
  addNote(text: string) {
    this.log.transaction(() => this.transcript.append({ kind: "note", text }));
  }

  /** An answer that came from elsewhere, stored as the model's own. */
  reply(text: string) {
    this.text = text;
    if (!text.trim()) return;
    this.log.transaction(() => {
      this.transcript.appendReply([{ type: "text", text }], null);
      this.emit({ type: "message.completed", messageId: newId("msg"), kind: "text", text });
    });
  }

  /** All that the person has asked of this run. */
  asked(): string {
    return joinRequests(this.request, this.inbox.delivered());
  }

  /** Appends each section that is new, changed or withdrawn. */
  sendSections() {
    if (!this.sectionsAreStale) return;
    this.sectionsAreStale = false;
    const { transcript } = this;
    const sections = this.sections().filter(({ inCheckpoint }) => !(inCheckpoint && transcript.hasCheckpoint));
    const { text, told, cuts } = compileSections(sections, transcript.told);
    if (!text) return;
    this.log.transaction(() => {
      transcript.append({ kind: "sections", text, told });
      for (const { id, lostChars } of cuts) {
        // The id of a section that comes from a file is its kind, a colon and the path.
        const name = id.replace(/^\w+:/, "");
        const warning = `Too long for this model's context window: ${lostChars} characters were cut from ${name}.`;
        this.notice("warning", "section_cut", warning);
      }
    });
  }

  /** Sections quote files, and a file may hold one of xagent's own keys. */
  sections(): Section[] {
    const sections = this.hooks.sections(Object.keys(this.transcript.told));
    return sections.map((section) => ({ ...section, text: this.redactor.maskOwn(section.text) }));
  }

  /** Moves the messages that are ready into the transcript. */
  deliverMessages() {
    if (!this.inbox.hasReady()) return;
    // The person may have just given the decision that the model was about to stop for.
    if (this.endAfterHandoff?.code === "needs_person") this.endAfterHandoff = undefined;
    this.log.transaction(() => {
      for (const { text, entry, from } of this.inbox.take()) {
        this.transcript.append(entry);
        this.emit({ type: "message.completed", messageId: newId("msg"), kind: "steering", text, from });
      }
    });
    // A message may call for a section, as one that names a skill does.
    this.sectionsAreStale = true;
    this.sendSections();
  }

  /** Counts what a request used. `contextTokens` is null for one that was not the conversation itself. */
  charge(usage: Usage | null | undefined, contextTokens: number | null) {
    if (!usage) return;
    const { contextWindow } = this.window;
    this.emit({ type: "usage.updated", usage: this.budget.charge(usage), contextTokens, contextWindow });
  }
}
