/** The tools `bash` and `job`. Their work is loaded at the first call. */
import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { defineTool } from "../../runtime/tool.ts";

/** Linux passes no argument longer than 128 KB. */
const MAX_COMMAND_BYTES = 128_000;
export const MAX_TIMEOUT_SECONDS = 900;

const BashInput = z
  .object({
    command: z
      .string()
      .refine((text) => text.trim() !== "", "is empty")
      .refine((text) => !text.includes("\0"), "cannot hold a NUL character")
      .refine(
        (text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES,
        "is over 128 KB: write it to a file and run that",
      ),
    cwd: z
      .string()
      .max(4_096)
      .refine((text) => !text.includes("\0"), "cannot hold a NUL character")
      .optional(),
    scope: z.enum(["read", "workspace", "outside"]).default("workspace"),
    grants: z.array(z.string()).default([]),
    timeout: z
      .number()
      .positive()
      .max(MAX_TIMEOUT_SECONDS, "is in seconds, and at most 900: for longer work use background")
      .default(120),
    background: z.boolean().default(false),
    tty: z.boolean().default(false),
  })
  .refine(
    ({ scope, grants }) => scope !== "read" || grants.length === 0,
    'scope "read" takes no grants: leave scope out',
  );

export type BashInput = z.infer<typeof BashInput>;

export const bashTool = defineTool({
  name: "bash",
  details:
    "Runs a shell command in the sandbox, or starts it in the background as a job. The result has the start and the end of the output, without colour codes. When the shell exits, every process that it started gets SIGTERM, and SIGKILL about a second later. `tty` gives a job a terminal of 200 columns and 50 rows. In events, `details` has `exitCode` (null if the command has not ended by itself), `scope` and, where they apply, `timedOut`, `savedTo`, `jobId` and `running`.",
  description: [
    "Run a command in a sandbox: a new shell in cwd or the working folder, with no stdin. All it starts ends with it, daemons too.",
    'scope: "read" needs no approval, but has no network and writes only $TMPDIR; "workspace" also writes the workspace; "outside" lifts the sandbox and needs approval each time.',
    "grants: more access for this command; prefer them to outside.",
    "timeout: seconds. background: start a server or long work as a job. tty: a job with a terminal to type into.",
  ].join("\n"),
  input: BashInput,

  describe: ({ command, background, scope }) => ({
    kind: "execute",
    verb: background ? "Start" : "Run",
    subject: command,
    warning: scope === "outside" ? "outside the sandbox" : undefined,
  }),
  effect: async (input, { run }) => (await import("./bash.ts")).effectOfBash(input, run),
  run: async (input, context) => (await import("./bash.ts")).runBash(input, context),
});

const JobInput = z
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

export type JobInput = z.infer<typeof JobInput>;

export const jobTool = defineTool({
  name: "job",
  details:
    "Reads, waits for, types into or stops a job that `bash` started. `output` and `input` wait up to 2 seconds, and `wait` at most 900. `input` needs the same approval as the job did. The model is told once when a job ends. `/jobs` shows you the same jobs.",
  description:
    "Get a job's new output, stop it, wait until it ends or prints text (timeout: seconds, default 300), or input text to its terminal (\\n is Enter).",
  input: JobInput,
  describe: ({ action = "", id = "" }) => ({ kind: "execute", verb: "Job", subject: `${action} ${id}` }),
  effect: async (input, { run }) =>
    input.action === "input" ? (await import("./jobs.ts")).effectOfTyping(input, run) : OWN,
  run: async (input, context) => (await import("./jobs.ts")).runJobAction(input, context),
});
