import * as z from "zod";
import type { StopVerdict } from "../../agent/agent.ts";
import { OWN } from "../../agent/tool.ts";
import type { Run } from "../../runtime/feature.ts";
import { defineTool } from "../../runtime/tool.ts";
import { queueOf } from "./queue.ts";

export const markTool = defineTool({
  name: "annotation_mark",
  description: "Say how one of the person's page notes came out. Its pin shows it.",
  input: z.object({
    number: z.int(),
    status: z.enum(["fixed", "not_fixed"]),
    reason: z.string().max(1_000).optional().describe("What you changed, or why you did not"),
  }),
  describe: ({ number = "", status = "" }) => ({
    kind: "other",
    verb: "Mark note",
    subject: `${number} ${status.replace("_", " ")}`,
  }),
  effect: () => ({ ...OWN, notInPlan: "Nothing is fixed in plan mode, so no note is marked." }),
  run({ number, status, reason }, { run }) {
    if (status === "not_fixed" && !reason?.trim()) throw new Error("Give the reason why it is not fixed.");
    const queue = queueOf(run.services);
    const note = queue
      .list(run.config.workspaceRoot)
      .find((note) => note.number === number && note.status !== "queued");
    if (!note) throw new Error(`No note ${number} was sent to you, or the person has changed or dropped it.`);
    queue.update(note.annotationId, { status, reason: reason ? run.services.redactor.redact(reason) : null });
    return { text: `Note ${number} is marked.`, details: { annotationId: note.annotationId, status } };
  },
});

/** A note that is still not marked stays `sent`, and the person can send it again. */
export function remindToMark(run: Run): StopVerdict | undefined {
  if (run.config.plan) return undefined;
  const { runs } = run.services.store;
  const slices = new Set<string | null>();
  for (let id: string | null = run.runId; id; id = runs.get(id).resumedFromRunId) slices.add(id);
  const open = queueOf(run.services)
    .list(run.config.workspaceRoot)
    .filter(({ status, runId }) => status === "sent" && slices.has(runId));
  if (open.length === 0) return undefined;
  return {
    remind: `Mark these notes with annotation_mark, and then report: ${open.map(({ number }) => number).join(", ")}.`,
  };
}
