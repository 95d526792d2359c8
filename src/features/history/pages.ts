/**
 * A recorded run as plain text, cut into the pages that are searched and read. The text is made from the run's events,
 * so it is already redacted.
 */

import { cutMiddle, head } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { Services } from "../../runtime/services.ts";
import { parseStored } from "../../store/damage.ts";
import type { Store } from "../../store/store.ts";

export const PAGE_CHARS = 6_000;
const BREAKS = ["\n\n[", "\n", "。", " "];

const PROSE_CHARS = 100_000;
const TOOL_CHARS = 4_000;

export function readPage({ store, redactor }: Services, runId: string, page: number) {
  const { sessionId, status, startedAt } = store.runs.get(runId);
  const all = pagesOf(store, runId);
  const pages = Math.max(1, all.length);
  if (page > pages) throw invalidRequest(`${runId} ends at page ${pages}.`);
  return { runId, sessionId, status, startedAt, page, pages, text: redactor.maskOwn(all[page - 1] ?? "").trim() };
}

export function pagesOf(store: Store, runId: string): string[] {
  // A request that a hook refused is forgotten, and must not reach a model this way either. A person's command has a call.
  if (store.runs.inputs(runId).request === "" && store.events.latest(runId, "tool.started", 1).length === 0) return [];
  return paginate(runAsText(store, runId));
}

/** Nothing is lost, and a page ends at the largest break in its second half. */
export function paginate(text: string): string[] {
  const pages: string[] = [];
  for (let from = 0; from < text.length; ) {
    const most = head(text.slice(from, from + PAGE_CHARS + 1), PAGE_CHARS);
    const isLast = from + most.length === text.length;
    const at = BREAKS.map((mark) => most.lastIndexOf(mark)).find((at) => at > PAGE_CHARS / 2);
    const page = isLast || at === undefined ? most : most.slice(0, at + 1);
    pages.push(page);
    from += page.length;
  }
  return pages;
}

/** The `history` tool's calls are left out, or every search would find the searches before it. */
export function runAsText({ sql }: Store, runId: string): string {
  const rows = sql.all<{ json: string; session_id: string }>(
    "SELECT json, session_id FROM events WHERE run_id = ? AND type NOT IN ('message.delta', 'tool.output') ORDER BY seq",
    runId,
  );
  const texts = rows.flatMap(({ json, session_id }) => {
    const event = parseStored<RunEvent>(json, session_id);
    return "tool" in event && event.tool === "history" ? [] : eventText(event) || [];
  });
  return texts.join("\n\n");
}

function eventText(event: RunEvent): string | undefined {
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

/** As written, since JSON's escapes would join a line's first word to an `n`. */
function argumentText(value: unknown): string {
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(argumentText).join("\n");
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${argumentText(item)}`)
    .join("\n");
}
