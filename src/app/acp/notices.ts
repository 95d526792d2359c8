import type { Notice, RunEvent } from "../../protocol/events.ts";

/** What the person should hear of an event, beyond its update. */
export function noticeOf(event: RunEvent): Pick<Notice, "level" | "text"> | undefined {
  switch (event.type) {
    case "notice": {
      // ACP has no way to take back text that was streamed.
      const discarded = event.discardedMessageIds?.length ? "The unfinished reply above is discarded. " : "";
      return { level: event.level, text: discarded + event.text };
    }
    case "run.started":
      return event.slice > 1 ? { level: "info", text: `Slice ${event.slice} begins, with a new budget.` } : undefined;
    case "compaction":
      return { level: "info", text: "The earlier history was summarised to make room." };
    case "fast_mode.disabled":
      return { level: "warning", text: "The provider rejected fast mode, so it is now off." };
    default:
      return undefined;
  }
}
