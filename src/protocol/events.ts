import * as z from "zod";
import { Answer, Decision, DecisionOutcome } from "./decisions.ts";
import { CallDisplay, Check, Checklist, Plan, Refusal, Sender, Status, TerminalCode } from "./records.ts";
import { JsonObject, Permission, RunConfig } from "./run-config.ts";
import { Usage } from "./usage.ts";

const text = z.string();
const number = z.number();
const measured = number.nullable();
const message = { messageId: text, kind: z.enum(["text", "reasoning", "steering"]), text };
const from = Sender.optional();
const call = { callId: text, tool: text };

/** What each type of event carries besides its envelope. */
export const EVENTS = {
  "run.started": z.object({
    request: text,
    command: text.optional(),
    pins: RunConfig,
    resumedFromRunId: text.nullable(),
    slice: number,
    from,
  }),
  "run.status": z.object({ status: Status }),
  "run.settled": z.object({
    status: Status,
    terminalCode: TerminalCode.nullable(),
    terminalReason: text.nullable(),
    continuedAsRunId: text.optional(),
    plan: Plan.optional(),
  }),
  "message.delta": z.object(message),
  "message.completed": z.object({ ...message, from }),
  "tool.started": z.object({ ...call, args: z.unknown(), display: CallDisplay.optional() }),
  "tool.output": z.object({ ...call, text }),
  "tool.completed": z.object({ ...call, isError: z.boolean(), text, details: JsonObject }),
  "tool.refused": z.object({ ...call, ...Refusal.shape }),
  "decision.requested": z.object({ decision: Decision }),
  "decision.resolved": z.object({
    decision: Decision,
    outcome: DecisionOutcome,
    answer: Answer.nullable(),
  }),
  "checklist.updated": z.object({ items: Checklist }),
  "check.started": Check.pick({ command: true }),
  "check.completed": Check.extend({ output: text.describe("What it printed, cut to a few thousand characters.") }),
  "attempts.completed": z.object({
    attempts: z.array(
      z.object({
        runId: text.nullable().describe("For `runs.diff`. Null if it never started."),
        model: text,
        terminalCode: TerminalCode.nullable(),
        check: Check.nullable(),
        files: number,
        lines: number,
        landed: z.boolean(),
      }),
    ),
  }),
  "usage.updated": z.object({ usage: Usage, contextTokens: measured, contextWindow: number }),
  compaction: z.object({
    trigger: z.enum(["threshold", "overflow", "manual"]),
    tokensBefore: measured,
    /** Always null. The next `usage.updated` has the count, as `contextTokens`. */
    tokensAfter: measured,
    summaryTokens: measured,
    entriesSummarised: number,
    entriesKept: number,
    requests: number,
    durationMs: number,
  }),
  checkpoint: z.object({
    reason: text,
    checklist: Checklist,
    filesChanged: z.array(text),
    commands: z.array(z.object({ command: text, outcome: text })),
    handoff: text,
  }),
  heartbeat: z.object({
    steps: number,
    elapsedMs: number,
    lastTool: text.nullable(),
    compactions: number,
    slice: number,
    toolCalls: number,
    toolCallLimit: number,
  }),
  "permission.changed": z.object({ permission: Permission }),
  "model.changed": z.object({ from: text, to: text, reason: text }),
  "fast_mode.disabled": z.object({ reason: text }),
  notice: z.object({
    level: z.enum(["info", "warning"]),
    code: text,
    text,
    retryAt: text.optional().describe("For `retry`: when the request is sent again."),
    discardedMessageIds: z.array(text).optional(),
  }),
};

export const Envelope = z.object({
  runId: text,
  sessionId: text,
  seq: number,
  at: text,
  parentRunId: text.optional(),
});

export type EventType = keyof typeof EVENTS;

export type EventBody<Type extends EventType = EventType> = {
  [T in Type]: { type: T } & z.infer<(typeof EVENTS)[T]>;
}[Type];

export type RunEvent<Type extends EventType = EventType> = EventBody<Type> & z.infer<typeof Envelope>;

export type Notice = z.infer<typeof EVENTS.notice>;

/** A whole event of one type, envelope and all. */
export const eventSchema = (type: EventType) =>
  z.object({ type: z.literal(type), ...Envelope.shape, ...EVENTS[type].shape });

/** For results that hold events. The protocol's description lists the fields of each type once, apart. */
export const anyEvent = () =>
  z.looseObject({ type: z.enum(Object.keys(EVENTS)), ...Envelope.shape }) as unknown as z.ZodType<RunEvent>;
