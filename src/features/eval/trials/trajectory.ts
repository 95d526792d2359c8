import { cutMiddle } from "../../../lib/text.ts";
import type { RunEvent } from "../../../protocol/events.ts";
import type { Store } from "../../../store/store.ts";
import type { Trajectory } from "./schemas.ts";

const PASSAGE_CHARS = 4_000;

const TYPES = ["run.started", "message.completed", "tool.started", "tool.completed", "tool.refused"] as const;

function passageOf(event: RunEvent<(typeof TYPES)[number]>): [heading: string, text: string] {
  switch (event.type) {
    case "run.started":
      return ["Request", event.request];
    case "message.completed":
      return [event.kind === "reasoning" ? "Reasoning" : "Reply", event.text];
    case "tool.started":
      return [`Call of ${event.tool}`, JSON.stringify(event.args ?? null, null, 2)];
    case "tool.completed":
      return [`${event.isError ? "Error" : "Result"} of ${event.tool}`, event.text];
    case "tool.refused":
      return [`Refusal of ${event.tool}`, event.reason];
  }
}

/** What a session's runs said and did, redacted, with long passages cut. */
export const trajectoryOf = (store: Store, sessionId: string): Trajectory =>
  store.events.ofTypes(sessionId, [...TYPES]).map((event) => {
    const [heading, text] = passageOf(event);
    return { heading: event.parentRunId ? `Subagent: ${heading}` : heading, text: cutMiddle(text, PASSAGE_CHARS) };
  });
