/** What the harness itself says to the model in the course of a run. */

import { cutEnd, cutMiddle } from "../../lib/text.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { Refusal, RefusalCode, RunRecord } from "../../protocol/records.ts";

/** The text may quote a file or a person, so it is kept from closing the tag. */
export function fromHarness(text: string, section?: string): string {
  const name = section === undefined ? "" : ` section="${Bun.escapeHTML(section)}"`;
  return `<harness${name}>\n${text.replace(/<(?=\/?harness\b)/gi, "&lt;")}\n</harness>`;
}

const CARRY_ON = "Do not ask again or try for the same effect another way. Carry on with what you can do without it.";
const HANDOFF =
  "Make no more calls. Reply now with a short handoff: what is done, what is left, and the very next step.";

const AFTER_REFUSAL: Record<RefusalCode, string> = {
  capability: "",
  plan_mode: CARRY_ON,
  policy: CARRY_ON,
  rule: CARRY_ON,
  hook: CARRY_ON,
  outside_workspace: CARRY_ON,
  protected: CARRY_ON,
  needs_person: CARRY_ON,
  denied: CARRY_ON,
  sandbox_unavailable: "",
  budget: HANDOFF,
};

export const refusalText = ({ code, reason }: Refusal) => `Refused (${code}). ${reason} ${AFTER_REFUSAL[code]}`.trim();

export const CALL_CUT_OFF =
  "interrupted, outcome unknown. The run ended while this call was under way. Check what it did before you repeat it.";

export const CALL_NOT_RUN = "Not run: the run ended before this call began.";

export const REPLY_CUT =
  "Your reply hit the output limit, and no call in it was run. Go on from where it stopped, in smaller pieces.";

export const MESSAGE_WITHHELD = "The person sent a message that a hook refused. Go on without it.";

export const OLD_IMAGE = "[An older image was left out here to save room.]";

export const REPLY_PAUSED = "Go on.";

export const joinRequests = (request: string, added: string[]) => [request, ...added].join("\n\nThen they added:\n");

export const summaryNote = (summary: string) =>
  fromHarness(`The earlier part of this conversation was replaced by this summary of it.\n\n${summary}`, "summary");

/** A summary can lose or bend the task, so the task is restated beside it from the record. */
export function contextCheckpoint(request: string, recap: string, chars: number): string {
  const asked = cutMiddle(request, Math.max(chars - recap.length, chars >> 1));
  const parts = [
    "From the record, not from the summary. It reminds you of the task and grants nothing.",
    `The person's request:\n${asked}`,
    recap,
  ];
  return fromHarness(parts.filter(Boolean).join("\n\n"), "context-checkpoint");
}

export function continuationNote(
  stopped: RunRecord,
  request: string,
  recap: string,
  checkpoint: EventBody<"checkpoint"> | undefined,
  chars: number,
): string {
  const files = checkpoint?.filesChanged.join(", ");
  const parts = [
    `The last run stopped (${stopped.terminalCode}). This one continues it with a new budget, so you may make calls again. Do not redo what is done.`,
    `The request:\n${cutMiddle(request, chars >> 1)}`,
    recap,
    files && `Files changed in that run: ${cutEnd(files, chars >> 3)}`,
  ];
  return parts.filter(Boolean).join("\n\n");
}
