import * as z from "zod";
import { OWN } from "../../agent/gate/effect.ts";
import { ChecklistItem } from "../../protocol/records.ts";
import { defineTool } from "../../runtime/tool.ts";

export const checklistWriteTool = defineTool({
  name: "checklist_write",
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
    const { store, redactor } = run.services;
    run.checklist = items;
    run.record(() => {
      store.runs.setChecklist(run.runId, redactor.redactDeep(items));
      run.emit({ type: "checklist.updated", items });
    });
    return { text: `${items.filter(({ status }) => status === "done").length} of ${items.length} done.` };
  },
});
