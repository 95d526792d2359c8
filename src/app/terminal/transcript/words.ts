/** Calls, refusals and endings in plain words. */
import { isAbsolute, relative } from "node:path";
import type { RefusalCode, TerminalCode } from "../../../protocol/records.ts";
import { callSummary } from "../../../ui/words.ts";
import { argumentOf, type Call, textArgumentOf } from "./items.ts";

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

export const REFUSALS: Record<RefusalCode, string> = {
  capability: "not a tool of this run",
  plan_mode: "refused in plan mode",
  policy: "refused by the host's policy",
  hook: "refused by a hook",
  outside_workspace: "refused: outside the workspace",
  needs_person: "refused: nobody could be asked",
  denied: "denied",
  sandbox_unavailable: "refused: no sandbox can hold it",
  budget: "refused: the budget is spent",
};

export function duration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

const listOf = (value: unknown): Record<string, unknown>[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === "object" && item !== null) : [];

/** What a call does, and to what. A tool that is not listed shows its name and its most telling argument. */
export function callWords(call: Call, folder: string): [verb: string, object: string] {
  const given = (name: string) => textArgumentOf(call, name);
  const near = (path: string) => (isAbsolute(path) && path.startsWith(`${folder}/`) ? relative(folder, path) : path);
  const path = near(given("path"));
  const within = path && path !== "." ? ` in ${path}` : "";
  switch (call.tool) {
    case "read":
      return ["Read", path];
    case "ls":
      return ["List", path || "."];
    case "grep":
      return ["Search", given("pattern") + within];
    case "find":
      return ["Find", given("pattern") + within];
    case "write":
      return ["Write", path];
    case "edit":
      return ["Edit", path];
    case "apply_patch":
      return ["Edit", (given("patch").match(/(?<=^\*\*\* \w{3,6} File: ).+/gm) ?? []).map(near).join(", ")];
    case "bash":
      return [argumentOf(call, "background") ? "Start" : "Run", given("command")];
    case "job":
      return [given("action") === "stop" ? "Stop" : "Check", given("id")];
    case "web_fetch":
      return ["Fetch", given("url")];
    case "web_search":
      return ["Search the web", given("query")];
    case "history":
      return ["Recall", given("runId") || given("query")];
    case "wiki":
      return ["Wiki", `${given("action")} ${given("query") || path}`];
    case "checklist_write": {
      const items = listOf(argumentOf(call, "items"));
      return ["Checklist", `${items.filter(({ status }) => status === "done").length} of ${items.length} done`];
    }
    case "ask_user":
      return [
        "Ask",
        listOf(argumentOf(call, "questions"))
          .map(({ label }) => (typeof label === "string" ? label : ""))
          .join(", "),
      ];
    case "spawn_subagent":
      return ["Subagent", given("title")];
    case "wait_subagents":
      return ["Wait", "for subagents"];
    case "session_name":
      return ["Session name", given("name")];
    case "finish":
      return ["Stop", given("reason")];
    default:
      return [call.tool, callSummary("", call.args)];
  }
}

const PLAN_TAGS = /^[ \t]*<\/?(?:proposed_plan|plan_blocked)>|<\/(?:proposed_plan|plan_blocked)>[ \t]*$/gm;

/** The tags tell the harness where a plan is, and are nothing to the person. */
export const withoutPlanTags = (reply: string) => reply.replace(PLAN_TAGS, "").replace(/^\n+/, "").trimEnd();
