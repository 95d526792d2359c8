import * as z from "zod";
import { SessionSettings } from "../../protocol/records.ts";

export const TreeMessage = z.object({
  entryId: z.int(),
  parentId: z.int().nullable().describe("The message that it follows."),
  runId: z.string().nullable(),
  kind: z.enum(["request", "steering", "reply", "compaction"]),
  text: z.string(),
  isOnBranch: z.boolean().describe("Whether it is part of the current branch."),
  settings: SessionSettings,
});
export type TreeMessage = z.infer<typeof TreeMessage>;
