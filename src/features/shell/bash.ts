import * as z from "zod";
import { isFolder, isWithinAny } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import { defineTool } from "../../runtime/tool.ts";
import { exactGrant, grantedPath } from "../../sandbox/boundary/grants.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { grantedRule } from "../../sandbox/network/rules.ts";
import { asCommandsSee } from "../../sandbox/scratch.ts";
import { shells } from "./shells.ts";

/** Linux passes no argument longer than 128 KB. */
const MAX_COMMAND_BYTES = 128_000;
export const MAX_TIMEOUT_SECONDS = 900;

const Input = z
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

/** What the run may already do needs no grant. */
async function grantsOf(names: string[], text: string, run: Run): Promise<string[]> {
  const { sandbox, workingDirectory } = run.config;
  let exact = names.map((name) => exactGrant(name, workingDirectory, sandbox));
  if (exact.some(grantedRule)) exact = await (await import("./net-grants.ts")).withoutAllowedHosts(exact, text, run);
  const open = userFolders(sandbox, []);
  return exact.filter((name) => !isWithinAny(grantedPath(name) ?? "", open));
}

export const bashTool = defineTool({
  name: "bash",
  description: [
    "Run a command in a sandbox: a new shell in cwd or the working folder, with no stdin. All it starts ends with it, daemons too.",
    'scope: "read" needs no approval, but has no network and writes only $TMPDIR; "workspace" also writes the workspace; "outside" lifts the sandbox and needs approval each time.',
    "grants: more access for this command; prefer them to outside.",
    "timeout: seconds. background: start a server or long work as a job. tty: a job with a terminal to type into.",
  ].join("\n"),
  input: Input,

  describe: ({ command, background, scope }) => ({
    kind: "execute",
    verb: background ? "Start" : "Run",
    subject: command,
    warning: scope === "outside" ? "outside the sandbox" : undefined,
  }),
  async effect(input, { run }) {
    const { scope, command: text } = input;
    const { workingDirectory, sandbox: boundary } = run.config;
    const cwd = input.cwd ? asCommandsSee(input.cwd, run) : workingDirectory;
    if (input.cwd && (isHidden(boundary, cwd) || !isFolder(cwd))) {
      throw new Error(`cwd: there is no folder ${input.cwd} to run in. A path is from ${workingDirectory}.`);
    }
    const { confinementOf } = await import("../../sandbox/command.ts");
    const command = { text, scope, grants: await grantsOf(input.grants, text, run), cwd, boundary };
    const { grants, refusal } = await confinementOf(command, run.services);
    const isElsewhere = cwd !== workingDirectory;
    const why = [
      scope === "outside" && "The command asks to run outside the sandbox",
      isElsewhere && `It runs in ${cwd}`,
    ];
    return {
      kind: scope,
      command: text,
      subject: `command:${text}${isElsewhere ? ` (in ${cwd})` : ""}`,
      ...(isElsewhere && { reads: [cwd] }),
      grants,
      why: why.filter(Boolean).join(". ") || undefined,
      instead: shells.get(run.sessionId)?.wantedGrants,
      refusal,
    };
  },

  async run({ command: text, scope, timeout, background, tty }, context) {
    const { effect, run } = context;
    const [cwd = run.config.workingDirectory] = effect.reads ?? [];
    const grants = effect.grants?.map(({ name }) => name) ?? [];
    const command = { text, scope, grants, cwd, boundary: run.config.sandbox, tty };
    if (background || tty) return (await import("./jobs.ts")).startJob(command, context);
    return (await import("./run.ts")).runInForeground(command, timeout, context);
  },
});
