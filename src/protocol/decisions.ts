import * as z from "zod";
import { Questions } from "./questions.ts";

/** Everything that a yes would let happen. Nothing in it is shortened. */
export const Action = z.object({
  effect: z.enum(["own", "read", "workspace", "network", "external", "outside"]),
  summary: z.string(),
  reason: z.string().optional().describe("Why this needs a yes."),
  command: z.string().optional(),
  url: z.string().optional(),
  diff: z.string().optional().describe("A unified diff."),
  paths: z.array(z.string()).optional(),
  grants: z.array(z.object({ name: z.string(), exposes: z.string() })).optional(),
  hosts: z
    .array(z.string())
    .optional()
    .describe("Set when reaching these hosts is all that is asked. A yes can then be remembered `always`."),
  args: z.unknown(),
});
export type Action = z.infer<typeof Action>;

const asker = {
  decisionId: z.string(),
  runId: z.string(),
  callId: z.string(),
  subagent: z
    .object({ title: z.string(), profile: z.string().nullable() })
    .optional()
    .describe("Set when a child asks."),
};

const Waiting = z
  .enum(["command", "job"])
  .describe(
    "Set when a command is already running, and its connection waits. A job's may come after its run has settled.",
  );
export type Waiting = z.infer<typeof Waiting>;

export const Decision = z.discriminatedUnion("kind", [
  z.object({
    ...asker,
    kind: z.literal("approval"),
    tool: z.string(),
    action: Action,
    rememberable: z.boolean(),
    subjects: z.array(z.string()).optional().describe("What a remembered yes would allow, as in `approvals.list`."),
    sandboxed: z
      .literal(true)
      .optional()
      .describe('Set when sandboxed work in the workspace is all that is asked. `remember` can then be `"sandboxed"`.'),
    waiting: Waiting.optional(),
  }),
  z.object({ ...asker, kind: z.literal("question"), questions: Questions }),
]);
export type Decision<Kind = "approval" | "question"> = Extract<z.infer<typeof Decision>, { kind: Kind }>;

export const isForJob = (decision: Decision) => decision.kind === "approval" && decision.waiting === "job";

export const RememberFor = z.enum(["session", "workspace", "always"]);
export type RememberFor = z.infer<typeof RememberFor>;

/** The subject of a yes to every edit and sandboxed command in one project. */
export const SANDBOXED_WORK = "sandboxed";

const note = z.string().max(10_000).optional();

/** One of `allow`, `answers` and `dismiss`. */
export const Answer = z.object({
  allow: z.boolean().optional().describe("For an approval."),
  remember: z
    .enum([...RememberFor.options, SANDBOXED_WORK])
    .optional()
    .describe("`sandboxed` allows every edit and sandboxed command in this project, in attended runs."),
  note,
  answers: z
    .array(z.object({ choices: z.array(z.string()).max(6).default([]), note }))
    .max(4)
    .optional()
    .describe("For questions: one for each, in order, with choices by label, a note, or both."),
  dismiss: z.literal(true).optional().describe("Leaves questions unanswered. A dismissed approval is denied."),
});
export type Answer = z.infer<typeof Answer>;

export const DecisionOutcome = z.enum(["allowed", "denied", "answered", "dismissed", "withdrawn"]);

export const Approval = z.object({
  approvalId: z.string(),
  scope: RememberFor,
  place: z.string().describe("A session's id, a workspace's root, or empty for `always`."),
  subject: z
    .string()
    .describe(
      "What is allowed: `sandboxed`, `edits`, `command:<text>`, `host:<host>`, `net:<host>`, `grant:<name>`, `mcp:<server>/<tool>` or `tool:<name>`.",
    ),
  createdAt: z.string(),
});
export type Approval = z.infer<typeof Approval>;
