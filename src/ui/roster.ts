/** The subagents of the latest run, as its events tell them. This file also runs in a browser. */
import type { CallDisplay, ChecklistItem, Status } from "../protocol/records.ts";
import type { ConversationEvent } from "./conversation.ts";
import { displayOf } from "./conversation-words.ts";

export interface Member {
  runId: string;
  title: string;
  profile: string | null;
  color: string;
  status: Status;
  checklist: ChecklistItem[];
  lastCall?: CallDisplay;
}

export interface RosterState {
  /** The top-level run, with the slices that it went on as. */
  parents: string[];
  members: Member[];
}

export const isWorking = ({ status }: Member) => status === "running" || status.startsWith("waiting");

export const NO_ROSTER: RosterState = { parents: [], members: [] };

/** Gives the same state back for an event that changes nothing, such as a late one from an old run. */
export function withEvent(state: RosterState, event: ConversationEvent): RosterState {
  const { runId, parentRunId } = event;
  if (parentRunId === undefined) {
    const isKnown = state.parents.includes(runId);
    if (event.type === "run.started" && !isKnown) return { parents: [runId], members: [] };
    if (event.type !== "run.settled" || !isKnown || !event.continuedAsRunId) return state;
    return { ...state, parents: [...state.parents, event.continuedAsRunId] };
  }
  switch (event.type) {
    case "run.started":
      return withChild(state, parentRunId, event);
    case "checklist.updated":
      return update(state, runId, { checklist: event.items });
    case "tool.started":
      return update(state, runId, { lastCall: displayOf(event) });
    case "run.status":
      return update(state, runId, { status: event.status });
    case "run.settled":
      return event.continuedAsRunId ? state : update(state, runId, { status: event.status });
    default:
      return state;
  }
}

function withChild(state: RosterState, parentRunId: string, event: ConversationEvent & { type: "run.started" }) {
  const { runId, resumedFromRunId, pins } = event;
  const has = (id: string | null) => state.members.some((member) => member.runId === id);
  if (!pins.subagent || has(runId) || !(state.parents.includes(parentRunId) || has(parentRunId))) return state;

  const { title, profile, color } = pins.subagent;
  const started = { runId, title, profile, color, status: "running" as const };
  if (resumedFromRunId && has(resumedFromRunId)) return update(state, resumedFromRunId, started);
  return { ...state, members: [...state.members, { ...started, checklist: [] }] };
}

export function update(state: RosterState, runId: string, change: Partial<Member>): RosterState {
  const index = state.members.findIndex((member) => member.runId === runId);
  const member = state.members[index];
  return member ? { ...state, members: state.members.with(index, { ...member, ...change }) } : state;
}
