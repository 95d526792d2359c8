/** Calls, refusals and endings in plain words. This file also runs in a browser. */
import type { CallDisplay, ChecklistItem, RefusalCode, SessionRecord, TerminalCode } from "../protocol/records.ts";

interface StartedCall {
  tool: string;
  args: unknown;
  display?: CallDisplay | undefined;
}

const MAX_PLAIN_ARGUMENT_CHARS = 200;

/** A tool that does not describe its calls, or that no longer exists, is shown by its name and its short arguments. */
export function displayOf({ tool, args, display }: StartedCall): CallDisplay {
  if (display) return display;
  const values = typeof args === "object" && args !== null ? Object.values(args) : [];
  const short = values.filter((value) => typeof value === "string" && value.length <= MAX_PLAIN_ARGUMENT_CHARS);
  return { kind: "other", verb: tool, subject: short.join(" ") };
}

/** A path outside the folder stays whole. */
export const pathFrom = (folder: string | undefined, path: string) =>
  folder && path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;

/** What a call acts on. Paths inside `folder` are shown from there. */
export function subjectOf({ subject = "", paths = [] }: CallDisplay, folder?: string): string {
  const where = paths.map((path) => pathFrom(folder, path)).join(", ");
  if (!subject) return where;
  return where && where !== "." ? `${subject} in ${where}` : subject.trim();
}

/** For logs and lists, which give the tool's own name. */
export const callSummary = (call: StartedCall) => `${call.tool} ${subjectOf(displayOf(call))}`.trim();

const ENDINGS: Record<TerminalCode, string> = {
  finished: "Done",
  aborted: "Interrupted",
  slice_complete: "Stopped at the end of its budget",
  cost_limit: "Stopped at the cost limit",
  stalled: "Stopped, because it made no progress",
  owner_gone: "Stopped, because its process ended",
  needs_person: "Stopped, because it needs you",
  unfinished: "Stopped with work left",
  invalid_request: "The run could not start",
  provider_auth: "The provider did not accept the key",
  provider_rate_limit: "The provider's rate limit was reached",
  provider_rejected: "The provider rejected the request",
  provider_unreachable: "The provider could not be reached",
  context_overflow: "The conversation no longer fits the model's window",
  model_refusal: "The model declined to answer",
  invalid_output: "The answer did not fit its schema",
  fast_mode_rejected: "The provider refused fast mode",
  storage: "The session could not be saved",
  internal: "xagent itself failed",
};

export const endingOf = (code: TerminalCode | null) =>
  code ? ENDINGS[code] : "Stopped, for a reason that is not known";

/** Undefined for a session that is idle. */
export function sessionState({ waitingFor, liveRunId }: Pick<SessionRecord, "waitingFor" | "liveRunId">) {
  if (waitingFor) return `waiting for ${waitingFor === "answer" ? "an answer" : "approval"}`;
  return liveRunId ? "running" : undefined;
}

export const REFUSALS: Record<RefusalCode, string> = {
  capability: "not a tool of this run",
  plan_mode: "refused in plan mode",
  policy: "refused by the host's policy",
  rule: "refused by a deny rule",
  hook: "refused by a hook",
  outside_workspace: "refused: outside the workspace",
  protected: "refused: the file is protected",
  needs_person: "refused: nobody could be asked",
  denied: "denied",
  sandbox_unavailable: "refused: no sandbox can hold it",
  budget: "refused: the budget is spent",
};

export const countDone = (checklist: ChecklistItem[]) => checklist.filter(({ status }) => status === "done").length;

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

const PLAN_TAGS = /^[ \t]*<\/?(?:proposed_plan|plan_blocked)>|<\/(?:proposed_plan|plan_blocked)>[ \t]*$/gm;

/** The tags tell the runtime where a plan is, and are nothing to the person. */
export const withoutPlanTags = (reply: string) => reply.replace(PLAN_TAGS, "").replace(/^\n+/, "").trimEnd();
