/** `xagent login` and `xagent logout`. */

import { isatty } from "node:tty";
import { Option } from "commander";
import { CHATGPT } from "../../providers/built-in.ts";
import type { Client } from "../../runtime/client.ts";
import { readStdin } from "../../ui/cli/input.ts";
import { ACCOUNT_STATE, type AddSubcommand, EXIT, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { table, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";
import { loginDialogue } from "./dialogue.ts";
import { signIn } from "./sign-in-cli.ts";
import { describeRemoved, describeSignIn } from "./sign-in-words.ts";
import { describeStored, verdict, whatRunsGet } from "./wording.ts";

export const add: AddSubcommand = (program, cli) => {
  addLogin(program, cli);
  addLogout(program, cli);
};

interface LoginFlags {
  account?: string;
  use?: string;
  list?: boolean;
  check?: boolean;
  browser?: boolean;
  background?: "yes" | "no";
  accountState?: string;
}

const EXAMPLE = 'echo "$KEY" | xagent login anthropic';

const addLogin: AddSubcommand = (program, cli) => {
  program
    .command("login")
    .description(
      "Sign in, or store a provider's key. In a terminal you are asked for the key, and otherwise it is read from stdin.",
    )
    .argument("[provider]", "Name a built-in provider, such as anthropic or openai, or one from config.json.")
    .option("--account <name>", "Store the key under this name. The default name is `default`.")
    .option("--check", "Try the key in one short request, also when it comes on stdin.")
    .option("--no-check", "Store the key without trying it.")
    .option("--browser", "Sign in to OpenRouter with a browser, in place of a key. ChatGPT always signs in this way.")
    .addOption(
      new Option("--background <answer>", "Say whether unattended runs may use your ChatGPT plan.")
        .choices(["yes", "no"])
        .conflicts(["use", "list"]),
    )
    .addOption(new Option("--use <name>", "Make a stored account the provider's default.").conflicts("account"))
    .addOption(new Option("--list", "List the accounts.").conflicts(["account", "use"]))
    .option(...ACCOUNT_STATE)
    .addHelpText("after", `\nExample:\n  ${EXAMPLE} --account work`)
    .action(async (provider: string | undefined, flags: LoginFlags) => {
      const client = cli.client(flags);
      if (flags.list) return list(client, provider);
      if (flags.use === undefined && (await signInUnasked(client, provider, flags))) return;
      if (flags.use === undefined && isatty(0)) {
        cli.exitCode = await loginDialogue(client, provider, {
          account: flags.account,
          browser: flags.browser,
          check: flags.check ?? true,
        });
        return;
      }
      if (provider === undefined) throw usageError(`Name the provider, as in: ${EXAMPLE}`);
      const stored = flags.use === undefined ? await storeFromStdin(client, provider, flags) : undefined;
      const done = stored
        ? [describeStored(stored), ...stored.notices]
        : [await use(client, provider, flags.use ?? "")];
      const checked = stored && flags.check ? [verdict(stored.answered, stored.problem)] : [];
      if (stored?.problem) cli.exitCode = EXIT.failed;
      await writeOut(plain(`${[...done, ...(await whatRunsGet(client, provider)), ...checked].join("\n")}\n`));
    });
};

/** The sign-in that needs no dialogue: with `--background`, or with no terminal. False if this login is of another kind. */
async function signInUnasked(client: Client, name: string | undefined, { account, browser, background }: LoginFlags) {
  if (name !== CHATGPT && !browser && !background) return false;
  const service = (await client.call("accounts.list", {})).providers.find((provider) => provider.name === name)?.signIn;
  if (background && service !== "ChatGPT") throw usageError("--background is only for `xagent login chatgpt`.");
  if (browser && !service) throw usageError("--browser is only for chatgpt and openrouter, at their own addresses.");
  if (!name || !service || (!background && isatty(0)) || (!browser && service !== "ChatGPT")) return false;
  const allow = background && background === "yes";
  const { lines } = await signIn(client, { provider: name, service, name: account, background: allow, canAsk: false });
  await writeOut(plain(`${[...lines, ...(await whatRunsGet(client, name))].join("\n")}\n`));
  return true;
}

async function storeFromStdin(client: Client, provider: string, { account: name, check }: LoginFlags) {
  const key = new TextDecoder().decode(await readStdin());
  if (!key.trim()) throw usageError(`No key came on stdin. Run this in a terminal, or pipe the key in: ${EXAMPLE}`);
  return client.call("accounts.add", { provider, name, key, check });
}

async function use(client: Client, provider: string, name: string) {
  await client.call("accounts.setDefault", { provider, name });
  return `${provider}'s default account is now "${name}".`;
}

async function list(client: Client, only: string | undefined) {
  const { accounts } = await client.call("accounts.list", {});
  const rows = accounts
    .filter(({ provider }) => only === undefined || provider === only)
    .map(({ provider, name, variable, origin, signIn, isDefault }) => [
      provider,
      name,
      variable ?? (signIn ? describeSignIn(signIn) : "stored"),
      origin ?? "its key is missing",
      isDefault ? "in use" : "",
    ]);
  await writeOut(rows.length > 0 ? table(rows) : "There are no accounts. `xagent login` adds one.\n");
}

interface LogoutFlags {
  account?: string;
  all?: boolean;
  accountState?: string;
}

const addLogout: AddSubcommand = (program, cli) => {
  subcommand(program, "logout", "Delete a stored key, or sign out of ChatGPT.", "anthropic --account work")
    .argument("[provider]", "Name the provider whose key to delete.")
    .option("--account <name>", "Choose one of the provider's accounts.")
    .option("--all", "Delete every account that matches.")
    .option(...ACCOUNT_STATE)
    .action(async (only: string | undefined, flags: LogoutFlags) => {
      const client = cli.client(flags);
      const { accounts } = await client.call("accounts.list", {});
      const ofProvider = accounts.filter(({ provider }) => only === undefined || provider === only);
      const matching = ofProvider.filter(({ name, variable }) => !variable && name === (flags.account ?? name));
      const stillSet = ofProvider.flatMap(({ variable }) =>
        variable ? `${variable} is set, and is used until you unset it.` : [],
      );

      if (matching.length === 0) {
        throw usageError(["No stored account matches. `xagent login --list` shows them.", ...stillSet].join(" "));
      }
      if (matching.length > 1 && !flags.all) {
        const commands = matching.map(({ provider, name }) => `\n  xagent logout ${provider} --account ${name}`);
        throw usageError(`${matching.length} accounts match. Pass --all, or name one:${commands.join("")}`);
      }
      for (const { provider, name } of matching) {
        const removed = await client.call("accounts.remove", { provider, name });
        await writeOut(plain(`${describeRemoved(provider, name, removed)}\n`));
      }
      for (const line of stillSet) await writeOut(`${line}\n`);
    });
};
