/** `xagent worktree`. */
import { type AddSubcommand, EXIT, subcommand } from "../../ui/cli/subcommand.ts";
import { print, printNote, table } from "../../ui/output.ts";
import { afterMerging, afterOpening, afterRemoving, describeWork } from "./wording.ts";

interface Flags {
  json?: boolean;
  all?: boolean;
  force?: boolean;
  commit?: string;
}

const EXAMPLE = `
Example:
  xagent run --auto --worktree=fix "fix the login page, and commit"
  xagent worktree merge fix
  xagent worktree remove fix`;

export const add: AddSubcommand = (program, cli) => {
  const cwd = ".";
  const worktree = program
    .command("worktree")
    .description("Create, list, open, merge and remove worktrees.")
    .addHelpText("after", EXAMPLE);
  const verb = (usage: string, description: string) =>
    subcommand(worktree, usage, description, usage === "list" ? "" : "fix-login").option("--json", "Print JSON.");
  const show = (flags: Flags, result: unknown, text: string) => print(flags, result, () => `${text}\n`);

  verb("list", "List this repository's worktrees, and the work that each holds.")
    .option("--all", "List those of every repository.")
    .action(async (flags: Flags) => {
      const list = await cli.client().call("worktrees.list", flags.all ? {} : { cwd });
      // A path is there to be copied, so it is kept out of the table, which would cut it.
      const lines = table(list.worktrees.map((one) => [one.name, one.branch, describeWork(one)])).split("\n");
      const rows = list.worktrees.map(({ path }, at) => `${lines[at]}\n  ${path}`);
      await show(flags, list, rows.join("\n") || "There are no worktrees. --worktree starts a session in a new one.");
    });

  verb("create [name]", "Make a worktree from the last commit, and print its path.").action(
    async (name: string | undefined, flags: Flags) => {
      const made = await cli.client().call("worktrees.create", { cwd, name });
      if (!flags.json) printNote(afterOpening(made, true));
      await show(flags, made, made.path);
    },
  );

  verb("open <name>", "Print a worktree's folder, for use with cd. `xagent --worktree=<name>` works in it.").action(
    async (name: string, flags: Flags) => {
      const opened = await cli.client().call("worktrees.open", { cwd, name });
      await show(flags, opened, opened.workingDirectory);
    },
  );

  verb("merge <name>", "Merge a worktree into the branch that it came from, unless that would conflict.")
    .option("--commit <message>", "First commit its uncommitted work, with this message.")
    .action(async (name: string, flags: Flags) => {
      const merged = await cli.client().call("worktrees.merge", { cwd, name, commit: flags.commit });
      if (merged.outcome === "conflicts") cli.exitCode = EXIT.failed;
      await show(flags, merged, afterMerging(merged));
    });

  verb("remove <name>", "Delete a worktree and its branch.")
    .option(
      "--force",
      "Delete it even if it has uncommitted or unmerged work, ignored files such as .env, or a live run.",
    )
    .action(async (name: string, flags: Flags) => {
      const removed = await cli.client().call("worktrees.remove", { cwd, name, force: flags.force });
      await show(flags, removed, afterRemoving(removed));
    });
};
