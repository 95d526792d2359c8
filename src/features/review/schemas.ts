import * as z from "zod";

/** The worst first. */
export const SEVERITIES = ["high", "medium", "low"] as const;

export const Finding = z.object({
  path: z.string(),
  line: z.int(),
  severity: z.enum(SEVERITIES),
  title: z.string(),
  detail: z.string(),
});
export type Finding = z.infer<typeof Finding>;

/** What the model replies for one part. */
export const Findings = z.object({ findings: z.array(Finding) });

export const LeftOut = z.object({ path: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;

/** The `output` of a review that finished. Fields that have nothing to say are absent. */
export const Report = Findings.extend({
  leftOut: z.array(LeftOut).optional(),
  /** How many findings pointed at no line that exists. */
  dropped: z.int().optional(),
  /** Some of the change should have been reviewed, but there was no room for it or no record of it. */
  incomplete: z.literal(true).optional(),
});
export type Report = z.infer<typeof Report>;

const Name = z
  .string()
  .min(1, "is empty")
  .max(1_000)
  .regex(/^[^\0]*$/, "cannot hold a NUL character");

/** With none of these, the uncommitted work is reviewed. */
export const Target = z.strictObject({
  base: Name.optional().describe("All that has changed since the branch left this ref, uncommitted work included."),
  commit: Name.optional().describe("One commit, against its first parent."),
  runId: Name.optional().describe("What that run changed."),
});
export type Target = z.infer<typeof Target>;
