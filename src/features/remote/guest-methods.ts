/** The methods as a guest sees them: of one session, and without its settings. src/runtime/guest.ts enforces this. */

import type { Answer } from "../../protocol/decisions.ts";
import type { SessionEntry, Stop } from "../../protocol/records.ts";
import type { ConversationEvent } from "../../ui/conversation.ts";

type OfRun = { runId: string };

export interface GuestMethods {
  "sessions.get": {
    params: { before?: number; limit: number };
    result: { title: string; entries: SessionEntry[]; stops: Stop[]; earlier: number | null };
  };
  "sessions.events": {
    params: { after?: number; branchMoves?: number; wait: boolean; limit: number };
    result: { events: ConversationEvent[]; cursor: number; branchMoves: number };
  };
  "sessions.run": { params: { prompt: string; plan?: boolean }; result: OfRun };
  "runs.steer": { params: OfRun & { text: string }; result: OfRun };
  "runs.interrupt": { params: OfRun; result: OfRun };
  "plans.implement": { params: OfRun; result: OfRun };
  "decisions.answer": { params: Answer & { decisionId: string }; result: { outcome: string } };
}
