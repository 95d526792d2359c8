import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { defineTool } from "../../runtime/tool.ts";
import { MAX_TIMEOUT_SECONDS } from "./bash.ts";

const Input = z
  .object({
    id: z.string().trim(),
    action: z.enum(["output", "wait", "input", "stop"]),
    text: z.string().max(16_000).optional(),
    timeout: z
      .number()
      .positive()
      .max(MAX_TIMEOUT_SECONDS, "is in seconds, and at most 900: then wait again")
      .optional(),
  })
  .refine(({ action, text }) => action !== "input" || text, 'input needs text to type, such as "y\\n"');

export type JobInput = z.infer<typeof Input>;

export const jobTool = defineTool({
  name: "job",
  description:
    "Get a job's new output, stop it, wait until it ends or prints text (timeout: seconds, default 300), or input text to its terminal (\\n is Enter).",
  input: Input,
  describe: ({ action = "", id = "" }) => ({ kind: "execute", verb: "Job", subject: `${action} ${id}` }),
  effect: async (input, { run }) =>
    input.action === "input" ? (await import("./jobs.ts")).effectOfTyping(input, run) : OWN,
  run: async (input, context) => (await import("./jobs.ts")).visitJob(input, context),
});
