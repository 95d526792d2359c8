/** The state of a run's check, and the words for it. This file also runs in a browser. */
import { cutEnd, firstLine, listSome } from "../lib/text.ts";
import type { RunEvent } from "../protocol/events.ts";
import type { Check } from "../protocol/records.ts";

/** Of the end of a failed check's output. */
const SHOWN_LINES = 3;

/** Stands for `touched` in a status line. It has no count, since a folder of packages is one entry. */
export const TOUCHED = "tests or packages changed";

export interface CheckState {
  command: string;
  status: "running" | "passed" | "failed";
  touched: string[];
  output?: string;
}

export const stateOfCheck = ({ command, passed, touched }: Check): CheckState => ({
  command,
  status: passed ? "passed" : "failed",
  touched,
});

/** For a top-level run's events. A pass is forgotten as soon as the workspace may change again. */
export function nextCheckState(
  state: CheckState | undefined,
  event: Exclude<RunEvent, { type: "run.started" }> | { type: "run.started"; resumedFromRunId: string | null },
): CheckState | undefined {
  switch (event.type) {
    case "run.started":
      return event.resumedFromRunId ? state : undefined;
    case "check.started":
      return { command: event.command, status: "running", touched: [] };
    case "check.completed":
      return { ...stateOfCheck(event), output: event.output };
    case "notice":
      if (event.code === "check_fails_at_start") return state && { ...state, status: "failed" };
      return event.code === "check_passes_at_start" ? undefined : state;
    case "tool.started":
      return state?.status === "passed" ? undefined : state;
    case "run.settled":
      return state?.status === "running" ? undefined : state;
    default:
      return state;
  }
}

/** A pass with changed tests is a warning too, since the person must judge it. */
export function describeCheck({ command, passed, exitCode, touched, output = "" }: Check & { output?: string }) {
  const result = passed
    ? "passed"
    : exitCode === 0
      ? "does not count"
      : `failed${exitCode ? ` (exit ${exitCode})` : ""}`;
  const changed =
    touched.length > 0 ? `\nTests, test settings or installed packages that changed: ${listSome(touched, 20)}` : "";
  const lines = passed || !output ? [] : output.split("\n").filter((line) => line.trim());
  const why = lines.slice(-SHOWN_LINES).map((line) => `\n  ${cutEnd(line, 200)}`);
  return {
    text: `The check ${result}: ${firstLine(command, 200)}${why.join("")}${changed}`,
    isClean: passed && !changed,
  };
}
