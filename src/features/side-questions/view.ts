/** What a side question may see of a conversation: its end in full, and of the rest only what was asked and summarised. */

import { asRecord, fitTokens } from "../../agent/prompt/record.ts";
import { recordOf } from "../../agent/prompt/summary-request.ts";
import { tokensIn } from "../../agent/prompt/window.ts";
import type { Services } from "../../runtime/services.ts";

export function viewOf({ store, redactor }: Services, sessionId: string, maxTokens: number): string {
  const quarter = maxTokens >> 2;
  const newestFirst: string[] = [];
  let left = maxTokens;
  let isWhole = true;
  for (const stored of store.entries.walkBack(sessionId)) {
    if (!isWhole && !["request", "steering", "compaction"].includes(stored.kind)) continue;
    // Redacted before it is cut: half of a credential no longer looks like one.
    const entry = redactor.redactDeep(stored.masked ?? stored);
    const record = entry.kind === "compaction" ? [`[summary of all above]\n${entry.summary}`] : recordOf(entry);
    const text = fitTokens(record.join("\n\n"), isWhole ? quarter : quarter >> 1);
    if (!text) continue;
    left -= tokensIn(text) + 1;
    if (left < 0) break;
    newestFirst.push(text);
    if (isWhole && left < 2 * quarter) {
      isWhole = false;
      newestFirst.push("[Above this line, the agent's replies and calls are left out.]");
    }
  }
  return asRecord(newestFirst.reverse().join("\n\n") || "Nothing has been said yet.");
}
