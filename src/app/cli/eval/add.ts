import { type AddSubcommand, example } from "../../../ui/cli/subcommand.ts";
import { tell, writeJson, writeOut } from "../../../ui/output.ts";
import { plain } from "../../../ui/plain.ts";

export const addAdd: AddSubcommand = (parent, cli) => {
  parent
    .command("add <suite> <runId>")
    .addHelpText(...example("eval add ./suite run_8c1e5b7a9d0f2c34 --check 'npm test'"))
    .description("turn a run into a task, from its request and its starting workspace")
    .option("--name <name>", "the task's folder (default: the request's first words)")
    .option("--check <command>", "what check.sh runs, such as 'npm test'")
    .option("--json", "as JSON")
    .action(
      async (suite: string, runId: string, { json, ...flags }: { name?: string; check?: string; json?: true }) => {
        const client = cli.client();
        const added = await client.call("eval.add", { suite, runId, ...flags });
        if (json) return writeJson(added);
        await writeOut(plain(`Added ${added.folder}\n`));
        for (const warning of added.warnings) tell(warning);
        if (!flags.check) tell("Now write its check.sh. Until then the task is skipped.");
      },
    );
};
