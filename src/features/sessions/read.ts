/** A session as clients read it: its entries, redacted and a page at a time, and its events. */
import * as z from "zod";
import { readArguments } from "../../agent/arguments.ts";
import { withinTime } from "../../lib/wait.ts";
import { callsOf, type StoredEntry, textOf } from "../../protocol/conversation.ts";
import { anyEvent } from "../../protocol/events.ts";
import { PageSize, SessionEntry, SessionRecord, SessionSettings, Stop } from "../../protocol/records.ts";
import { checkOnOwner } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { settingsOf } from "../../runtime/session.ts";
import { describeCall } from "../../runtime/tool.ts";
import type { Store } from "../../store/store.ts";

const MAX_WAIT_MS = 20_000;

/** A page also ends here, however few entries that is. */
const MAX_PAGE_CHARS = 8_000_000;

const BranchParams = z.strictObject({
  sessionId: z.string(),
  before: z.int().optional().describe("For the page of earlier entries: this page's `earlier`."),
  limit: PageSize,
});

const BranchPage = z.object({
  ...SessionRecord.shape,
  settings: SessionSettings,
  entries: z.array(SessionEntry).describe("The latest entries of the current branch, the oldest first."),
  stops: z.array(Stop).describe("How those of these entries' runs ended that did not complete."),
  earlier: z.int().nullable().describe("Null when the branch begins on this page."),
});

export const methods = {
  "sessions.get": defineMethod({
    description: "Gives a session with its settings and its current branch, redacted and paged.",
    params: BranchParams,
    result: BranchPage,
    handle: (params, { services }) => readBranch(services, params),
  }),

  "sessions.watch": defineMethod({
    description: "Like `sessions.get`, and from then on sends the session's events, whichever process runs it.",
    params: BranchParams,
    result: BranchPage,
    async handle(params, { services, connection }) {
      // One transaction, so that no event falls between the page and the watch.
      return services.store.transaction(() => {
        const page = readBranch(services, params);
        connection.watchSession(params.sessionId);
        return page;
      });
    },
  }),

  "sessions.unwatch": defineMethod({
    description: "Ends a watch. The events of runs that this client started still come.",
    params: z.strictObject({ sessionId: z.string() }),
    result: z.object({ sessionId: z.string() }),
    handle({ sessionId }, { connection }) {
      connection.unwatchSession(sessionId);
      return { sessionId };
    },
  }),

  "sessions.events": defineMethod({
    description:
      "Gives a session's events after a cursor, its children's too. It is for a client whose connection may drop: asking again misses and repeats nothing.",
    params: z.strictObject({
      sessionId: z.string(),
      after: z
        .int()
        .min(0)
        .optional()
        .describe(
          "The last `cursor`. Without it, from the start of the latest request, unless the branch was moved since.",
        ),
      branchMoves: z.int().optional().describe("The last `branchMoves`, so that a move ends the wait."),
      wait: z.boolean().default(false).describe("If there is no event yet, wait up to 20 s for one."),
      limit: PageSize,
    }),
    result: z.object({
      events: z.array(anyEvent()),
      cursor: z.int(),
      branchMoves: z.int().describe("When it changes, what was read before may be off the branch: start again."),
    }),
    async handle({ sessionId, after, branchMoves, wait, limit }, { services, connection }) {
      const { store, notifiers } = services;
      store.sessions.get(sessionId);
      const start = after ?? startOfLatest(store, sessionId);
      const moves = () => store.sessions.branchMoves(sessionId).count;
      const known = branchMoves ?? moves();
      const hasMore = () => store.events.endCursor(sessionId) > start || moves() !== known || undefined;
      if (wait && !hasMore()) {
        using _checking = checkOnOwner(services, sessionId);
        await withinTime(MAX_WAIT_MS, connection.signal, (signal) => notifiers.events.until(hasMore, signal));
      }
      const page = store.events.afterCursor(sessionId, start, limit);
      return { events: page.map(({ event }) => event), cursor: page.at(-1)?.cursor ?? start, branchMoves: moves() };
    },
  }),
};

function startOfLatest({ runs, events, sessions }: Store, sessionId: string) {
  const runId = runs.latestAsked(sessionId);
  return Math.max(runId ? events.cursorBefore(runId) : 0, sessions.branchMoves(sessionId).cursor);
}

function readBranch(services: Services, { sessionId, before, limit }: z.infer<typeof BranchParams>) {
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
    .map((stop) => {
      const unfinishedReply = store.events.unfinishedReply(stop.runId);
      if (unfinishedReply === undefined) return stop;
      return { ...stop, unfinishedReply, steeringAfterReply: store.events.steeringAfterText(stop.runId) };
    });
  return { ...session, settings: settingsOf(store, sessionId), entries: entries.reverse(), stops, earlier };
}

/** Undefined for an entry that only the model is told. */
export function publicEntry({ features, store }: Services, stored: StoredEntry): SessionEntry | undefined {
  const ids = { entryId: stored.id, runId: stored.runId };
  const entry = stored.masked ?? stored;
  switch (entry.kind) {
    case "request":
    case "steering": {
      const { kind, from, outcome } = entry;
      const attachments = outcome ? 0 : entry.parts.length - 1;
      const text = textOf(entry.parts.slice(0, 1));
      return { ...ids, kind, text, attachments, from, outcome };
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
    case "result": {
      const { kind, text, callId, tool, isError, details, refusal } = entry;
      // A subagent goes on after the call that started it.
      const child = tool === "spawn_subagent" && !isError ? store.runs.find(`${details?.runId}`) : undefined;
      const now = child ? { ...details, childStatus: child.status } : details;
      return { ...ids, kind, text, callId, tool, isError, details: now, refusal };
    }
    case "compaction":
      return { ...ids, kind: "compaction", text: entry.summary };
    case "note":
    case "sections":
    case "prefix":
    case "settings":
      return undefined;
  }
}
