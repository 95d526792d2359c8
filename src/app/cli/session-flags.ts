/** The flags that `xagent` and `xagent run` share. */

import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { EFFORTS } from "../../protocol/efforts.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { Client } from "../../runtime/client.ts";
import {
  addPermissionFlags,
  collect,
  fromHere,
  type PermissionFlags,
  permissionsOf,
  upTo,
} from "../../ui/cli/flags.ts";
import { ACCOUNT_STATE, usageError } from "../../ui/cli/subcommand.ts";

export interface SessionFlags extends PermissionFlags {
  model?: string[];
  attempts?: number;
  account?: string;
  effort?: Effort;
  fast?: boolean;
  variant?: string;
  plan?: boolean;
  addDir?: string[];
  until?: string | false;
  protect?: string[];
  cwd?: string;
  continue?: boolean;
  session?: string;
  /** Empty for a new one with any name. */
  worktree?: string;
  accountState?: string;
}

export function addSessionFlags(command: Command) {
  command
    .option(
      "-m, --model <provider/id>",
      "Use this model. `xagent models` lists them. The session keeps its model, account and effort. With --attempts, you can give several models, which take turns.",
      collect,
    )
    .option("--account <name>", "Use this account of the provider.")
    .addOption(new Option("--effort <level>", "Set how hard the model thinks.").choices(EFFORTS))
    .option("--fast", "Ask for the provider's fast mode. It may cost more, and is not always faster.")
    .option("--variant <scope[@version]>", "Use this variant of the agent. `xagent variant` lists them.")
    .option("--plan", "Research and propose a plan, and change nothing.");
  return addPermissionFlags(command)
    .option("--add-dir <dir>", "Make another folder part of the work. You can repeat it.", collect)
    .option("--until <command>", "Set the check: the run goes on until this command passes.", notEmpty)
    .option("--no-until", "Run without the check that config.json or the session has.")
    .option("--protect <glob>", "Do not let the run change the files that match. You can repeat it.", collect)
    .option(
      "--attempts <n>",
      "Try the request n times in separate worktrees, and keep the best result that passes the check of --until.",
      upTo(50),
    )
    .option(
      "--cwd <dir>",
      "Work in this folder. The workspace is the top of its git repository, or else the folder itself.",
    )
    .addOption(new Option("--continue", "Continue this workspace's latest session.").conflicts("session"))
    .option("--session <id>", "Continue this session, in its own folder unless you give --cwd.")
    .addOption(worktreeOption())
    .option(...ACCOUNT_STATE);
}

/** An unset variable in a script must not turn the check off. */
function notEmpty(command: string) {
  if (!command.trim()) throw new InvalidArgumentError('It must be a command, such as "npm test".');
  return command;
}

function worktreeOption() {
  const option = new Option("--worktree [name]", "Work in this git worktree, or in a new one. See `xagent worktree`.");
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

/** As parameters of `sessions.run`. */
export const runOptionsOf = (flags: SessionFlags) => ({
  // Without attempts the last one counts, as with any flag that is given twice.
  model: flags.model?.at((flags.attempts ?? 1) > 1 ? 0 : -1),
  models: flags.model?.[1] === undefined ? undefined : flags.model,
  attempts: flags.attempts,
  account: flags.account,
  effort: flags.effort,
  variant: flags.variant,
  plan: flags.plan,
  fastMode: flags.fast,
  ...permissionsOf(flags),
  addDirs: flags.addDir?.map(fromHere),
  until: flags.until === false ? "" : flags.until,
  protect: flags.protect,
});

interface ChosenSession {
  cwd?: string;
  sessionId?: string;
  notices?: Notice[];
}

export async function chooseSession(client: Client, flags: SessionFlags): Promise<ChosenSession> {
  // An unset variable in a script must not make a workspace of wherever the script happens to be.
  if (flags.cwd === "") throw usageError("--cwd is empty. Name a folder, or leave the flag out.");
  if (flags.worktree === undefined) return sessionIn(client, flags);
  if (flags.continue && !flags.worktree) {
    throw usageError("A new worktree has no session to continue. Name one, as in --worktree=fix --continue.");
  }
  const cwd = resolve(flags.cwd ?? ".");
  const name = flags.worktree || (await client.call("worktrees.create", { cwd })).name;
  const opened = await client.call("worktrees.open", { cwd, name, create: !flags.continue });
  const { afterOpening } = await import("../../features/worktrees/index.ts");
  const text = afterOpening(opened, opened.created || !flags.worktree);
  const chosen = await sessionIn(client, { ...flags, cwd: opened.workingDirectory });
  return { ...chosen, notices: [{ level: "info", code: "worktree", text }] };
}

async function sessionIn(client: Client, flags: SessionFlags): Promise<ChosenSession> {
  const cwd = resolve(flags.cwd ?? ".");
  if (flags.session !== undefined) return { sessionId: flags.session, ...(flags.cwd !== undefined && { cwd }) };
  if (!flags.continue) return { cwd };
  // An editor makes a session whenever its panel opens. One without a title has had no request.
  const latest = (await client.call("sessions.list", { cwd })).sessions.find(({ title }) => title !== "");
  if (!latest) throw usageError("This workspace has no session to continue. Leave out --continue to start one.");
  return { cwd, sessionId: latest.sessionId };
}
