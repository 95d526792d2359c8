import { statSync } from "node:fs";
import * as z from "zod";
import type { Services } from "../../runtime/services.ts";

export const Finding = z.object({
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  summary: z.string(),
  details: z.array(z.string()).optional(),
  proof: z
    .object({
      level: z.enum(["full", "reduced", "none"]),
      mechanism: z.string(),
      probes: z.array(z.object({ name: z.string(), held: z.boolean() })),
      open: z.array(z.string()).describe("What this level does not stop."),
      reason: z.string().optional(),
    })
    .optional()
    .describe("The sandbox check's."),
});
export type Finding = z.infer<typeof Finding>;

export interface Wanted {
  model?: string | undefined;
  account?: string | undefined;
}

/** What it throws is reported as its failure, so the message should say what to do. */
export type Check = (services: Services, wanted: Wanted) => Finding | Promise<Finding>;

/** The fix, if other users of the machine can get at `path`. */
export function exposure(path: string): string[] {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat && stat.mode & 0o077 ? [`${path} is open to other users. Close it with chmod go-rwx.`] : [];
}
