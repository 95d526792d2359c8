import { checklistText } from "../../agent/prompt/notes.ts";
import type { StopVerdict } from "../../runtime/feature.ts";
import type { Run } from "../../runtime/run/run.ts";

const MAX_IDLE_REMINDERS = 2;

interface Reminders {
  /** Since the last work. */
  count: number;
  callsOfSubstance: number;
  fewestOpen: number;
}

const reminders = new WeakMap<Run, Reminders>();

/** A run cannot complete with open items. Rewriting the list is not work, but closing an item is. */
export function holdWhileOpen(run: Run): StopVerdict | undefined {
  const open = run.checklist.filter(({ status }) => status !== "done");
  if (open.length === 0 || run.config.plan) return undefined;

  const last = reminders.get(run);
  const idle = last && last.callsOfSubstance === run.callsOfSubstance && open.length >= last.fewestOpen;
  const count = idle ? last.count : 0;
  if (count === MAX_IDLE_REMINDERS) {
    return { end: { code: "unfinished", reason: `The model stopped with work open:\n${checklistText(open, 2_000)}` } };
  }
  const fewestOpen = Math.min(open.length, last?.fewestOpen ?? open.length);
  reminders.set(run, { count: count + 1, callsOfSubstance: run.callsOfSubstance, fewestOpen });
  return {
    remind: `These items of your checklist are still open:\n${checklistText(open, run.window.checkpointChars)}\nGo on with them. If one is done or no longer needed, update the list. If you cannot go on, call finish.`,
  };
}
