/** A run's progress in words, on stderr. */

import type { RunEvent } from "../../protocol/events.ts";
import { describeCheck } from "../check-state.ts";
import { callSummary, countDone } from "../conversation-words.ts";
import { plain, plainLine } from "../plain.ts";

type ProgressLevel = "step" | "message" | "info" | "warn" | "error";

export type Say = (tone: ProgressLevel, text: string) => void;

/** A terminal gets clack's marks and colours. A log file gets bare lines, and does not pay for loading it. */
export async function openProgress(): Promise<Say> {
  // A run that ignores SIGHUP outlives its terminal.
  process.stderr.on("error", () => {});
  if (!process.stderr.isTTY) return (_tone, text) => void process.stderr.write(`${plain(text)}\n`);
  const { log } = await import("@clack/prompts");
  return (tone, text) => log[tone](plain(text), { output: process.stderr, spacing: 0 });
}

export function narrate(say: Say): (event: RunEvent) => void {
  // Only a call after it shows that a text was a remark along the way. The last is the answer, and goes to stdout.
  let remark = "";
  const attempts = new Map<string, string>();
  const saidAtStart = new Set<string>();
  return (event) => {
    if (event.type === "run.started" && event.pins.subagent?.depth === 0)
      attempts.set(event.runId, event.pins.subagent.title);
    // Each attempt repeats what was said at the start of its parent.
    if (event.type === "notice" && !event.parentRunId && attempts.size === 0) saidAtStart.add(event.text);
    if (attempts.has(event.runId)) {
      if (event.type === "notice" && saidAtStart.has(event.text)) return;
      const [tone, text] = describe(event) ?? [];
      if (tone) say(tone, `${attempts.get(event.runId)}: ${text}`);
      return;
    }
    if (event.parentRunId) {
      if (event.type === "run.settled") say("info", `Subagent ${event.runId} ended (${event.terminalCode}).`);
      return;
    }
    if (event.type === "message.completed" && event.kind === "text") remark = event.text.trim();
    if (event.type === "tool.started" && remark) {
      say("message", remark);
      remark = "";
    }
    // A reply that the check has proved wrong is no answer, and no remark either.
    if (event.type === "check.completed") remark = "";
    const line = describe(event);
    if (line) say(...line);
  };
}

function describe(event: RunEvent): [ProgressLevel, string] | undefined {
  switch (event.type) {
    case "run.started":
      return event.slice > 1 ? ["info", `Slice ${event.slice} begins.`] : undefined;
    case "tool.started":
      return ["step", plainLine(callSummary(event), 160)];
    case "tool.completed":
      return event.isError ? ["warn", `${event.tool}: ${plainLine(whyItFailed(event), 160)}`] : undefined;
    case "tool.refused":
      return ["warn", `${event.tool} was refused (${event.code}): ${event.reason}`];
    case "checklist.updated":
      return ["info", `Checklist: ${countDone(event.items)} of ${event.items.length} done.`];
    case "check.started":
      return ["step", `check ${plainLine(event.command, 160)}`];
    case "check.completed": {
      const { text, isClean } = describeCheck(event);
      return [isClean ? "info" : "warn", text];
    }
    case "compaction":
      return ["info", "The earlier history was summarised to make room."];
    case "notice":
      return [event.level === "warning" ? "warn" : "info", event.text];
    default:
      return undefined;
  }
}

/** What follows a command's exit code is advice for the model. The person gets a notice of their own. */
const whyItFailed = ({ text, details: { exitCode } }: RunEvent<"tool.completed">) =>
  typeof exitCode === "number" && exitCode > 0 ? `[exit ${exitCode}]` : (text.trim().split("\n").at(-1) ?? "");
