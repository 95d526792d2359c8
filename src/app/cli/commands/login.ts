import { isatty } from "node:tty";
import { Option } from "commander";
import type { Client } from "../../../runtime/client.ts";
import { readStdin } from "../../../ui/cli/input.ts";
import { ACCOUNT_STATE, type AddSubcommand, EXIT, usageError } from "../../../ui/cli/subcommand.ts";
import { table, writeOut } from "../../../ui/output.ts";
import { plain } from "../../../ui/plain.ts";
import { describeStored, loginDialogue, whatRunsGet } from "../login-dialogue.ts";

interface Flags {
  account?: string;
  use?: string;
  list?: boolean;
  accountState?: string;
}

const EXAMPLE = 'echo "$KEY" | xagent login anthropic';

export const add: AddSubcommand = (program, cli) => {
  program
    .command("login")
    .description("store a provider's key: asked for in a terminal, else read from stdin")
    .argument("[provider]", "a built-in one, such as anthropic or openai, or one from config.json")
    .option("--account <name>", 'a name for this key (default: "default")')
    .addOption(new Option("--use <name>", "make a stored account the provider's default").conflicts("account"))
    .addOption(new Option("--list", "list the accounts").conflicts(["account", "use"]))
    .option(...ACCOUNT_STATE)
    .addHelpText("after", `\nExample:\n  ${EXAMPLE} --account work`)
    .action(async (provider: string | undefined, flags: Flags) => {
      const client = cli.client(flags);
      if (flags.list) return list(client, provider);
      if (flags.use === undefined && isatty(0)) {
        if (!(await loginDialogue(client, provider, flags.account))) cli.exitCode = EXIT.SIGINT;
        return;
      }
      if (provider === undefined) throw usageError(`Name the provider, as in: ${EXAMPLE}`);
      const done =
        flags.use === undefined
          ? await storeFromStdin(client, provider, flags.account)
          : await use(client, provider, flags.use);
      await writeOut(plain(`${[done, ...(await whatRunsGet(client, provider))].join("\n")}\n`));
    });
};

async function storeFromStdin(client: Client, provider: string, name: string | undefined) {
  const key = new TextDecoder().decode(await readStdin());
  if (!key.trim()) throw usageError(`No key came on stdin. Run this in a terminal, or pipe the key in: ${EXAMPLE}`);
  return describeStored(await client.call("accounts.add", { provider, name, key }));
}

async function use(client: Client, provider: string, name: string) {
  await client.call("accounts.setDefault", { provider, name });
  return `${provider}'s default account is now "${name}".`;
}

async function list(client: Client, only: string | undefined) {
  const { accounts } = await client.call("accounts.list", {});
  const rows = accounts
    .filter(({ provider }) => only === undefined || provider === only)
    .map(({ provider, name, variable, origin, isDefault }) => [
      provider,
      name,
      variable ?? "stored",
      origin ?? "its key is missing",
      isDefault ? "in use" : "",
    ]);
  await writeOut(rows.length > 0 ? table(rows) : "There are no accounts. `xagent login` adds one.\n");
}
