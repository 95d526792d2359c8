import { ACCOUNT_STATE, type AddSubcommand, example, usageError } from "../../../ui/cli/subcommand.ts";
import { writeOut } from "../../../ui/output.ts";
import { plain } from "../../../ui/plain.ts";

interface Flags {
  account?: string;
  all?: boolean;
  accountState?: string;
}

export const add: AddSubcommand = (program, cli) => {
  program
    .command("logout")
    .description("delete a stored key")
    .argument("[provider]", "whose key")
    .option("--account <name>", "which of its accounts")
    .option("--all", "every account that matches")
    .option(...ACCOUNT_STATE)
    .addHelpText(...example("logout anthropic --account work"))
    .action(async (only: string | undefined, flags: Flags) => {
      const client = cli.client(flags);
      const { accounts } = await client.call("accounts.list", {});
      const ofProvider = accounts.filter(({ provider }) => only === undefined || provider === only);
      const matching = ofProvider.filter(({ name, variable }) => !variable && name === (flags.account ?? name));
      const stillSet = ofProvider.flatMap(({ variable }) =>
        variable ? `${variable} is set in the environment, and is used until you unset it.` : [],
      );

      if (matching.length === 0) {
        throw usageError(["No stored account matches. `xagent login --list` shows them.", ...stillSet].join(" "));
      }
      if (matching.length > 1 && !flags.all) {
        const commands = matching.map(({ provider, name }) => `\n  xagent logout ${provider} --account ${name}`);
        throw usageError(`${matching.length} accounts match. Pass --all, or name one:${commands.join("")}`);
      }
      for (const { provider, name } of matching) {
        await client.call("accounts.remove", { provider, name });
        await writeOut(
          plain(`Deleted the key of ${provider} account "${name}". It stays valid until you revoke it.\n`),
        );
      }
      for (const line of stillSet) await writeOut(`${line}\n`);
    });
};
