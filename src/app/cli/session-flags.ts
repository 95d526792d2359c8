/** The flags that `xagent` and `xagent run` share. */
import { resolve } from "node:path";
import { type Command, Option } from "commander";
import { EFFORTS } from "../../protocol/efforts.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { Client } from "../../runtime/client.ts";
import { ACCOUNT_STATE, usageError } from "./command.ts";

export interface SessionFlags {
  model?: string;
  account?: string;
  effort?: Effort;
  fast?: boolean;
  variant?: string;
  plan?: boolean;
  auto?: boolean;
  fullPermission?: boolean;
  allow?: string[];
  addDir?: string[];
  cwd?: string;
  continue?: boolean;
  session?: string;
  /** Empty for a new one with any name. */
  worktree?: string;
  accountState?: string;
}

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export const addSessionFlags = (command: Command) =>
  command
    .option("--model <provider/id>", "the model; `xagent models` lists them")
    .option("--account <name>", "which of the provider's accounts to use")
    .addOption(new Option("--effort <level>", "how hard the model thinks").choices(EFFORTS))
    .option("--fast", "ask for the provider's fast mode; it may cost more, and promises no speed")
    .option("--variant <scope[@version]>", "work with that variant of the agent; `xagent variant` lists them")
    .option("--plan", "research and propose a plan, changing nothing")
    .option("--auto", "allow edits and sandboxed commands in the workspace")
    .option("--full-permission", "allow every call, outside the workspace too")
    .option("--allow <tool|grant>", "allow one tool or grant in advance (repeatable)", collect)
    .option("--add-dir <dir>", "make another folder part of the work (repeatable)", collect)
    .option("--cwd <dir>", "the working folder")
    .addOption(new Option("--continue", "go on in this workspace's latest session").conflicts("session"))
    .option("--session <id>", "go on in that session")
    .addOption(worktreeOption())
    .option(...ACCOUNT_STATE);

function worktreeOption() {
  const option = new Option("--worktree [name]", "work in that git worktree, or in a new one; see `xagent worktree`");
  option.flags = "--worktree[=name]";
  return option;
}

/** Commander would take the word after a bare --worktree for its name, and that is usually the prompt. */
export function bindWorktreeName(args: string[]): string[] {
  const at = args.indexOf("--worktree");
  if (at < 0 || args.slice(0, at).includes("--")) return args;
  const [next = "", prompt = ""] = args.slice(at + 1);
  if (/^\w[\w-]*$/.test(next) && /\s|^-./.test(prompt)) {
    throw usageError(
      `To name the worktree, write --worktree=${next}. If ${next} is part of the prompt, put -- before it.`,
    );
  }
  return args.with(at, "--worktree=");
}

/** A path on the command line is from the shell's folder, whatever --cwd says. */
const fromHere = (path: string) => (/^(~(\/|$)|\$|$)/.test(path) ? path : resolve(path));

/** A path may hold a comma, so a `write:` grant stands alone. */
const allowedNames = (list: string) =>
  list.startsWith("write:")
    ? `write:${fromHere(list.slice("write:".length))}`
    : list.split(",").map((name) => name.trim());

/** As parameters of `sessions.run`. */
export const termsOf = (flags: SessionFlags) => ({
  model: flags.model,
  account: flags.account,
  effort: flags.effort,
  variant: flags.variant,
  plan: flags.plan,
  fastMode: flags.fast,
  permission: flags.fullPermission ? ("full" as const) : flags.auto ? ("auto" as const) : undefined,
  allow: flags.allow?.flatMap(allowedNames),
  addDirs: flags.addDir?.map(fromHere),
});

interface Place {
  cwd?: string;
  sessionId?: string;
  notices?: Notice[];
}

export async function chooseSession(client: Client, flags: SessionFlags): Promise<Place> {
  // An unset variable in a script must not make a workspace of wherever the script happens to be.
  if (flags.cwd === "") throw usageError("--cwd is empty. Name a folder, or leave the flag out.");
  if (flags.worktree === undefined) return sessionIn(client, flags);
  if (flags.continue && !flags.worktree) {
    throw usageError("A new worktree has no session to continue. Name one, as in --worktree=fix --continue.");
  }
  const cwd = resolve(flags.cwd ?? ".");
  const name = flags.worktree || (await client.call("worktrees.create", { cwd })).name;
  const opened = await client.call("worktrees.open", { cwd, name, create: !flags.continue });
  const { afterOpening } = await import("../../ui/worktrees.ts");
  const text = afterOpening(opened, opened.created || !flags.worktree);
  const place = await sessionIn(client, { ...flags, cwd: opened.workingDirectory });
  return { ...place, notices: [{ level: "info", code: "worktree", text }] };
}

async function sessionIn(client: Client, flags: SessionFlags): Promise<Place> {
  const cwd = resolve(flags.cwd ?? ".");
  if (flags.session !== undefined) return { sessionId: flags.session, ...(flags.cwd !== undefined && { cwd }) };
  if (!flags.continue) return { cwd };
  // An editor makes a session whenever its panel opens. One without a title has had no request.
  const latest = (await client.call("sessions.list", { cwd })).sessions.find(({ title }) => title !== "");
  if (!latest) throw usageError("This workspace has no session to continue. Leave out --continue to start one.");
  return { cwd, sessionId: latest.sessionId };
}
