import * as z from "zod";
import { Gap } from "./store/gaps.ts";

export const MAX_LISTED = 1_000;

/** What a run may have done beyond its change set. */
export const Limitations = z.object({
  uncertain: z.array(z.string()).describe("Changes that may be someone else's. Left alone unless asked for."),
  notCovered: z.array(Gap).describe("What was seen but not kept: rebuilt folders, commits, calls outside."),
  unlisted: z.int().describe(`How many more there are than these lists hold. Each stops at ${MAX_LISTED}.`),
});
export type Limitations = z.infer<typeof Limitations>;

export const Restoration = z.object({
  runId: z.string(),
  root: z.string(),
  restored: z.array(z.string()).describe("The paths that were written or removed. A folder's ends in a slash."),
  deleted: z.array(z.string()).describe("Those of `restored` that were removed."),
  dryRun: z.boolean(),
  complete: z.boolean().describe("False if something real stays changed. Rebuilt folders and commits do not count."),
  leftAlone: z.array(Gap).describe("The run's own changes that stay as they are."),
  ...Limitations.shape,
});
export type Restoration = z.infer<typeof Restoration>;

export const UndoParams = z.strictObject({
  runId: z.string(),
  paths: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe("Only these files, and what is in these folders. From the workspace's root, or absolute."),
  dryRun: z.boolean().default(false).describe("Says what it would do, and changes nothing."),
});

export const allGaps = ({ leftAlone = [], uncertain, notCovered }: Limitations & { leftAlone?: Gap[] }): Gap[] => [
  ...leftAlone,
  ...uncertain.map((subject): Gap => ({ reason: "uncertain", subject })),
  ...notCovered,
];
