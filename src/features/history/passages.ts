/** What was said and done in a run, as plain text. It is made from the run's events, so it is already redacted. */

import { cutMiddle } from "../../lib/text.ts";
import type { RunEvent } from "../../protocol/events.ts";
import { parseStored } from "../../store/damage.ts";
import type { Store } from "../../store/store.ts";

const PROSE_CHARS = 100_000;
const TOOL_CHARS = 4_000;

/** As written, since JSON's escapes would join a line's first word to an `n`. */
function argumentText(value: unknown): string {
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(argumentText).join("\n");
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${argumentText(item)}`)
    .join("\n");
}

function passageOf(event: RunEvent): string | undefined {
  const prose = (label: string, text: string) => text && `[${label}] ${cutMiddle(text, PROSE_CHARS)}`;
  const work = (label: string, text: string) => `[${label}] ${cutMiddle(text, TOOL_CHARS)}`;
  if (event.type === "run.started") return prose(event.parentRunId ? "brief" : "person", event.request);
  if (event.type === "message.completed" && event.kind === "text") return prose("agent", event.text);
  if (event.type === "message.completed" && event.kind === "steering") return prose("person", event.text);
  if (event.type === "tool.started") return work(`call ${event.tool}`, argumentText(event.args));
  if (event.type === "tool.completed") return work(`${event.isError ? "error" : "result"} ${event.tool}`, event.text);
  if (event.type === "tool.refused") return work(`refused ${event.tool}`, event.reason);
  if (event.type === "run.settled") return prose(event.status, event.terminalReason ?? "");
  return undefined;
}

export function passagesOf({ sql }: Store, runId: string, exceptTool?: string): string[] {
  const rows = sql.all<{ json: string; session_id: string }>(
    "SELECT json, session_id FROM events WHERE run_id = ? AND type NOT IN ('message.delta', 'tool.output') ORDER BY seq",
    runId,
  );
  return rows.flatMap(({ json, session_id }) => {
    const event = parseStored<RunEvent>(json, session_id);
    return "tool" in event && event.tool === exceptTool ? [] : passageOf(event) || [];
  });
}
