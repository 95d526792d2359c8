/** Replacing the older part of a conversation with a summary. The store keeps everything. */
import type { EventBody } from "../../protocol/events.ts";
import { ProviderError } from "../../providers/model.ts";
import type { Run } from "../../runtime/run/run.ts";
import { sectionsOf } from "../../runtime/run/tell-sections.ts";
import { contextCheckpoint } from "../prompt/notes.ts";
import { compileSections } from "../prompt/sections.ts";
import { recordOf } from "../prompt/summary-request.ts";
import { firstKept } from "./split.ts";
import { summarise } from "./summarise.ts";

const STEPS_BETWEEN_TRIES = 3;

type Trigger = EventBody<"compaction">["trigger"];

/** False when there is nothing to summarise. If summarising fails, it throws and the history is untouched. */
export async function compact(run: Run, trigger: Trigger, focus?: string): Promise<boolean> {
  const { transcript, window } = run;
  const { entries } = transcript;
  const recordBefore = (cut: number) => entries.slice(0, cut).flatMap(recordOf);
  let cut = firstKept(entries, window);
  // If the last turn is all that is left and it still does not fit, it has to go too.
  if (trigger === "overflow" && recordBefore(cut).length === 0)
    cut = firstKept(entries, { keptTokens: 0, unseenTokens: 0 });
  const record = recordBefore(cut);
  if (record.length === 0) return false;

  const startedAt = performance.now();
  const tokensBefore = transcript.reportedTokens;
  const { summary, outputTokens, requests } = await summarise(run, transcript.summary, record, focus);
  const checkpoint = trigger === "manual" ? undefined : checkpointOf(run);
  run.record(() => {
    transcript.compact(summary, entries[cut]?.id ?? null, checkpoint);
    run.emit({
      type: "compaction",
      trigger,
      tokensBefore,
      // Only the provider can measure this, and it next does so in `usage.updated`.
      tokensAfter: null,
      summaryTokens: outputTokens,
      entriesSummarised: cut,
      entriesKept: entries.length - cut,
      requests,
      durationMs: Math.round(performance.now() - startedAt),
    });
  });
  run.signal.throwIfAborted();
  run.budget.compactions++;
  run.sectionsAreStale = true;
  return true;
}

function checkpointOf(run: Run): string {
  const standing = compileSections(
    sectionsOf(run).filter(({ inCheckpoint }) => inCheckpoint),
    {},
  ).text;
  return [contextCheckpoint(run.asked(), run.checklist, run.window.checkpointChars), standing].join("\n").trim();
}

/** The step before each request. A failure here is not the end: the request may still fit. */
export async function compactIfNearlyFull(run: Run) {
  if (run.transcript.tokens < run.window.compactAt || run.budget.steps < run.compactAgainAt) return;
  if (run.budget.noteCompactionNeeded()) return;
  try {
    await compact(run, "threshold");
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (error.code === "fast_mode_rejected") throw error;
    run.compactAgainAt = run.budget.steps + STEPS_BETWEEN_TRIES;
    run.notice(
      "warning",
      "compaction_failed",
      `The history could not be summarised, and is unchanged. ${error.message}`,
    );
  }
}

/** The provider has said that the request does not fit. Throws if that cannot be mended. */
export async function compactAfterOverflow(run: Run, overflow: ProviderError) {
  const named = overflow.facts.contextWindow;
  if (named && named < run.window.contextWindow) run.shrinkWindow(named);
  try {
    if (await compact(run, "overflow")) return;
  } catch (error) {
    // A key that was refused, or a service that is down, is then the cause to name.
    if (!(error instanceof ProviderError) || error.code !== "provider_rejected") throw error;
    throw new ProviderError(overflow.code, `${overflow.message} Summarising the history failed too: ${error.message}`);
  }
  throw overflow;
}
