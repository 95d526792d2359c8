import * as z from "zod";

export const Trust = z
  .enum(["undecided", "declined", "trusted", "unconfined"])
  .describe("`unconfined` is trusted, and let out of the sandbox.");
export type Trust = z.infer<typeof Trust>;

/** Something that a project or a plugin asks xagent to start. */
export const TrustItem = z.object({
  id: z.string().describe("A hash of exactly what is agreed to."),
  kind: z.enum(["hook", "server", "plugin"]),
  name: z.string(),
  source: z.enum(["project", "plugin", "variant"]),
  path: z.string().describe("The file that declares it."),
  content: z.string().describe("What would run, or where it would connect. Show all of it before asking."),
  trust: Trust,
  sandboxed: z.boolean().describe("Whether it runs in the workspace's sandbox."),
});
export type TrustItem = z.infer<typeof TrustItem>;

export const FileProblem = z.object({ path: z.string(), problem: z.string() });
export type FileProblem = z.infer<typeof FileProblem>;

/** A file of the person's, a project's or a plugin's set-up. */
export const FoundFile = z.object({
  path: z.string(),
  kind: z.string().describe("What it holds, in the singular, such as `skill` or `hook`."),
  loaded: z.int().describe("How many of those are in use."),
  note: z.string().optional().describe("When they apply, or why they are not in use although nothing is wrong."),
  problems: z.array(z.string()).describe("Whatever in it was not understood."),
});
export type FoundFile = z.infer<typeof FoundFile>;

export const TrustList = z.object({ items: z.array(TrustItem), problems: z.array(FileProblem) });
export type TrustList = z.infer<typeof TrustList>;
