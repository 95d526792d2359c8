/** A session as clients see it: the conversation without what only the model is told, redacted, a page at a time. */

import * as z from "zod";
import { readArguments } from "../../agent/arguments.ts";
import { callsOf, type StoredEntry, textOf } from "../../protocol/conversation.ts";
import { PageSize, SessionEntry, SessionRecord, SessionSettings, Stop } from "../../protocol/records.ts";
import type { Services } from "../../runtime/services.ts";
import { settingsOf } from "../../runtime/session.ts";
import { describeCall } from "../../runtime/tool.ts";

/** A page also ends here, however few entries that is. */
const MAX_PAGE_CHARS = 8_000_000;

export const BranchParams = z.strictObject({
  sessionId: z.string(),
  before: z.int().optional().describe("For the page of earlier entries: this page's `earlier`."),
  limit: PageSize,
});

export const BranchPage = z.object({
  ...SessionRecord.shape,
  settings: SessionSettings,
  entries: z.array(SessionEntry).describe("The latest entries of the current branch, the oldest first."),
  stops: z.array(Stop).describe("How those of these entries' runs ended that did not complete."),
  earlier: z.int().nullable().describe("Null when the branch begins on this page."),
});

export function readBranch(services: Services, { sessionId, before, limit }: z.infer<typeof BranchParams>) {
  const { store, redactor } = services;
  const session = store.sessions.get(sessionId);
  const entries: SessionEntry[] = [];
  let chars = 0;
  let earlier: number | null = null;
  for (const stored of store.entries.walkBack(sessionId, before)) {
    const entry = publicEntry(services, stored);
    if (!entry) continue;
    if (entries.length === limit || chars > MAX_PAGE_CHARS) {
      earlier = stored.id;
      break;
    }
    entries.push(redactor.redactDeep(entry));
    chars += JSON.stringify(entry).length;
  }
  const stops = [...new Set(entries.map(({ runId }) => runId))]
    .flatMap((id) => (id && store.runs.stopOf(id)) || [])
    .map((stop) => ({ ...stop, unfinishedReply: store.events.unfinishedReply(stop.runId) }));
  return { ...session, settings: settingsOf(store, sessionId), entries: entries.reverse(), stops, earlier };
}

export function publicEntry({ features }: Services, stored: StoredEntry): SessionEntry | undefined {
  const ids = { entryId: stored.id, runId: stored.runId };
  const entry = stored.masked ?? stored;
  switch (entry.kind) {
    case "request":
    case "steering": {
      const { outcome } = entry;
      const attachments = outcome ? 0 : entry.parts.length - 1;
      return {
        ...ids,
        kind: entry.kind,
        text: textOf(entry.parts.slice(0, 1)),
        attachments,
        from: entry.from,
        outcome,
      };
    }
    case "reply": {
      const { blocks } = entry;
      const reasoning = blocks.flatMap((block) => (block.type === "reasoning" && block.text) || []).join("\n\n");
      const calls = callsOf(blocks).map(({ callId, tool, json }) => {
        const { args } = readArguments(json);
        return { callId, tool, args, display: describeCall(features, tool, args) };
      });
      return { ...ids, kind: "reply", text: textOf(blocks), reasoning, calls };
    }
    case "result":
      return {
        ...ids,
        kind: "result",
        text: entry.text,
        callId: entry.callId,
        tool: entry.tool,
        isError: entry.isError,
        details: entry.details,
        refusal: entry.refusal,
      };
    case "compaction":
      return { ...ids, kind: "compaction", text: entry.summary };
    case "note":
    case "sections":
    case "prefix":
    case "settings":
      return undefined;
  }
}
