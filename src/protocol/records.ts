/** Runs, sessions and their entries, as clients get them. */
import * as z from "zod";
import { Effort, JsonObject, Permission, RunKind } from "./run-config.ts";
import { Usage } from "./usage.ts";

export const Status = z.enum([
  "running",
  "waiting_for_approval",
  "waiting_for_answer",
  "completed",
  "interrupted",
  "failed",
]);
export type Status = z.infer<typeof Status>;

/** Each way that a run can end, and the status that goes with it. */
export const STATUS_OF = {
  finished: "completed",
  aborted: "interrupted",
  slice_complete: "interrupted",
  cost_limit: "interrupted",
  stalled: "interrupted",
  owner_gone: "interrupted",
  needs_person: "interrupted",
  unfinished: "interrupted",
  invalid_request: "failed",
  provider_auth: "failed",
  provider_rate_limit: "failed",
  provider_rejected: "failed",
  provider_unreachable: "failed",
  context_overflow: "failed",
  model_refusal: "failed",
  invalid_output: "failed",
  fast_mode_rejected: "failed",
  storage: "failed",
  internal: "failed",
} as const satisfies Record<string, Status>;

export type TerminalCode = keyof typeof STATUS_OF;
export const TerminalCode = z.enum(Object.keys(STATUS_OF) as TerminalCode[]);

export const RefusalCode = z.enum([
  "capability",
  "plan_mode",
  "policy",
  "hook",
  "rule",
  "outside_workspace",
  "protected",
  "needs_person",
  "denied",
  "sandbox_unavailable",
  "budget",
]);
export type RefusalCode = z.infer<typeof RefusalCode>;

export const Refusal = z.object({
  code: RefusalCode,
  reason: z.string(),
  allowWith: z.string().optional().describe("The flags that would have let the call run."),
});
export type Refusal = z.infer<typeof Refusal>;

export const ChecklistItem = z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "done"]) });
export type ChecklistItem = z.infer<typeof ChecklistItem>;

export const Checklist = z.array(ChecklistItem);

const maybeText = z.string().nullable();

export const Plan = z.object({
  outcome: z
    .enum(["plan_ready", "blocked", "invalid"])
    .describe(
      "`plan_ready` if the final reply has exactly one `<proposed_plan>` block with a `#` title, and `blocked` if it has exactly one `<plan_blocked>` block.",
    ),
  title: maybeText,
  body: maybeText.describe("What is inside the block: the plan, or the blocker."),
});
export type Plan = z.infer<typeof Plan>;

export const Check = z.object({
  command: z.string(),
  passed: z.boolean(),
  exitCode: z.int().nullable().describe("Null if it timed out, or could not be run."),
  touched: z
    .array(z.string())
    .describe(
      "The tests, test configuration and helper scripts that have changed since the run began. After a pass, installed files too.",
    ),
});
export type Check = z.infer<typeof Check>;

export const RunRecord = z.object({
  runId: z.string(),
  sessionId: z.string(),
  kind: RunKind,
  status: Status,
  terminalCode: TerminalCode.nullable(),
  terminalReason: maybeText,
  goal: z.string(),
  text: z.string().describe("The final reply, or the handoff of a run that stopped."),
  model: z.string(),
  mode: z.enum([...Permission.options, "plan"]).describe("Its latest permission, or `plan` for a plan run."),
  workingDirectory: z.string(),
  workspaceRoot: z.string(),
  usage: Usage,
  plan: Plan.nullable().describe("Set when a plan run completes."),
  output: z.unknown().describe("The validated value, when an output schema was given."),
  check: Check.nullable().describe("How the `until` command ended when the model last stopped."),
  checklist: Checklist,
  transcriptId: z
    .string()
    .describe("For `sessions.get`. A child has a conversation of its own; otherwise it is `sessionId`."),
  parentRunId: maybeText,
  resumedFromRunId: maybeText,
  continuedAsRunId: maybeText,
  profile: maybeText,
  title: maybeText,
  startedAt: z.string(),
  endedAt: maybeText,
});
export type RunRecord = z.infer<typeof RunRecord>;

/** A conversation's own settings. They are stored on its branch. */
export const SessionSettings = z.object({
  model: z.string().optional(),
  account: z.string().optional(),
  effort: Effort.optional(),
  permission: Permission.optional(),
  plan: z.boolean().optional().describe("Plan mode, for the runs that `sessions.send` starts."),
  fastMode: z.boolean().optional(),
  variant: z.string().optional(),
  addDirs: z.array(z.string()).max(100).optional().describe("More folders that are treated as the workspace is."),
  until: z.string().max(10_000).optional().describe("A command that must pass for a run to finish. Empty is none."),
  protect: z.array(z.string().max(1000)).max(100).optional().describe("Globs of the files that a run may not change."),
});
export type SessionSettings = z.infer<typeof SessionSettings>;

export const SessionRecord = z.object({
  sessionId: z.string(),
  runKind: RunKind,
  name: maybeText,
  title: z.string().describe("The name, or else the first line of the first request."),
  workspaceRoot: z.string(),
  workingDirectory: z.string(),
  liveRunId: maybeText,
  waitingFor: z
    .enum(["approval", "answer"])
    .nullable()
    .describe("Set while a decision is pending, a subagent's or a job's too."),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;

export const Sender = z.enum(["phone"]).describe("Set when the message came from a paired device.");
export type Sender = z.infer<typeof Sender>;

export const StartedRun = z.object({ runId: z.string(), sessionId: z.string() });

export const PageSize = z.int().min(1).max(1000).default(1000);

export const Stop = z.object({
  runId: z.string(),
  terminalCode: TerminalCode.nullable(),
  terminalReason: maybeText,
  unfinishedReply: z.string().optional().describe("What was shown of a reply that was cut off. It is in no entry."),
  steeringAfterReply: z.int().optional().describe("How many of the run's last entries came after `unfinishedReply`."),
});
export type Stop = z.infer<typeof Stop>;

export const CommandOutcome = z.object({ text: z.string(), isError: z.boolean(), details: JsonObject });
export type CommandOutcome = z.infer<typeof CommandOutcome>;

export const CallDisplay = z
  .object({
    kind: z
      .enum(["read", "search", "edit", "execute", "fetch", "question", "status", "other"])
      .describe("A `status` call only updates something that is shown elsewhere, such as the checklist."),
    verb: z.string(),
    subject: z.string().optional().describe("Such as the command, the pattern or the URL."),
    paths: z.array(z.string()).optional().describe("As the model wrote them."),
    line: z.int().optional(),
    warning: z.string().optional(),
    detail: z.string().optional().describe("To show in place of the result, if the call succeeds."),
  })
  .describe("How to show the call. Absent if the tool does not say, as a host's tools do not.");
export type CallDisplay = z.infer<typeof CallDisplay>;

const entry = { entryId: z.int(), runId: maybeText, text: z.string() };
const call = { callId: z.string(), tool: z.string() };

export const SessionEntry = z.discriminatedUnion("kind", [
  z.object({
    ...entry,
    kind: z.enum(["request", "steering"]),
    attachments: z.int(),
    from: Sender.optional(),
    outcome: CommandOutcome.optional().describe("Set for a command that the person ran."),
  }),
  z.object({
    ...entry,
    kind: z.literal("reply"),
    reasoning: z.string(),
    calls: z.array(z.object({ ...call, args: z.unknown(), display: CallDisplay.optional() })),
  }),
  z.object({
    ...entry,
    kind: z.literal("result"),
    ...call,
    isError: z.boolean(),
    details: JsonObject.optional(),
    refusal: Refusal.optional(),
  }),
  z.object({ ...entry, kind: z.literal("compaction") }),
]);
export type SessionEntry = z.infer<typeof SessionEntry>;
