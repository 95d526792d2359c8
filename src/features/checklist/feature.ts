/** The model's own list of what is left to do. A run cannot complete while an item is open. */

import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { cutEnd } from "../../lib/text.ts";
import { ChecklistItem } from "../../protocol/records.ts";
import type { Feature, Run } from "../../runtime/feature.ts";
import { defineTool } from "../../runtime/tool.ts";

const MAX_IDLE_REMINDERS = 2;

const checklistWriteTool = defineTool({
  name: "checklist_write",
  details:
    "Writes the checklist that you see above the composer. A model that stops with items open is reminded of them.",
  description:
    "Replace your checklist. Keep one for work of three or more steps, and update it as you go. The run cannot complete while an item is open.",
  input: z.object({ items: z.array(ChecklistItem.extend({ text: z.string().trim().min(1).max(500) })).max(50) }),
  describe: ({ items = [] }) => ({
    kind: "status",
    verb: "Checklist",
    subject: `${items.filter(({ status }) => status === "done").length} of ${items.length} done`,
    detail: items.map(({ status, text }) => `${status === "done" ? "✓" : "○"} ${text}`).join("\n"),
  }),
  effect: () => OWN,
  run({ items }, { run }) {
    setChecklist(run, items);
    return { text: `${items.filter(({ status }) => status === "done").length} of ${items.length} done.` };
  },
});

const finishTool = defineTool({
  name: "finish",
  details: "Ends the run as `needs_person`, with the reason why the model cannot go on.",
  description:
    "Stop with work left, because it is blocked or needs the person's decision. Do all that you can first. Not for finished work: then just reply.",
  input: z.object({ status: z.enum(["blocked", "needs_decision"]), reason: z.string().trim().min(1).max(4000) }),
  describe: ({ reason }) => ({ kind: "other", verb: "Stop", subject: reason }),
  effect: () => OWN,
  run({ status, reason }, { run }) {
    const why = `${status === "blocked" ? "Blocked" : "Needs a decision"}: ${reason}`;
    run.stop({ code: "needs_person", reason: why }, { afterHandoff: true });
    return {
      text: "Make no more calls. Reply with your handoff: what is done, what is left, and for each blocker the decision needed, or the next action and whose it is.",
      details: { status },
    };
  },
});

export const checklist = {
  id: "checklist",
  tools: [checklistWriteTool, finishTool],
  attach(run) {
    const { runs } = run.services.store;
    const items = () => runs.get(run.runId).checklist;
    const inherited = run.resumedFromRunId ? runs.get(run.resumedFromRunId).checklist : [];
    if (inherited.length > 0) setChecklist(run, inherited);

    // Rewriting the list is not progress. A call that does work is, and so is closing an item.
    let idleReminders = 0;
    let fewestOpen = Number.POSITIVE_INFINITY;
    return {
      recap: (chars) => (items().length > 0 ? `Your checklist at this point:\n${checklistText(items(), chars)}` : ""),
      afterCall({ effect }, { isWork }) {
        if (effect.kind !== "own" || isWork) idleReminders = 0;
      },
      beforeStop() {
        const open = items().filter(({ status }) => status !== "done");
        if (open.length === 0 || run.config.plan) return undefined;
        if (open.length < fewestOpen) [idleReminders, fewestOpen] = [0, open.length];
        if (idleReminders++ >= MAX_IDLE_REMINDERS) {
          return {
            end: { code: "unfinished", reason: `The model stopped with work open:\n${checklistText(open, 2_000)}` },
          };
        }
        return {
          remind: `These items of your checklist are still open:\n${checklistText(open, run.window.checkpointChars)}\nGo on with them. If one is done or no longer needed, update the list. If you cannot go on, call finish.`,
        };
      },
    };
  },
} satisfies Feature;

function setChecklist(run: Run, items: ChecklistItem[]) {
  const { store, redactor } = run.services;
  run.transaction(() => {
    store.runs.setChecklist(run.runId, redactor.redactDeep(items));
    run.emit({ type: "checklist.updated", items });
  });
}

const MARKS = { pending: "[ ]", in_progress: "[>]", done: "[x]" };

/** Within `chars`, every item keeps its line and its mark: long ones are shortened instead. */
export function checklistText(items: ChecklistItem[], chars: number): string {
  const whole = items.reduce((sum, { text }) => sum + text.length + 5, 0);
  const each = whole <= chars ? chars : Math.max(12, Math.floor(chars / items.length) - 5);
  return items.map(({ text, status }) => `${MARKS[status]} ${cutEnd(text, each)}`).join("\n");
}
