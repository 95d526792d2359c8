/** `xagent mcp`. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { Option } from "commander";
import type { Client } from "../../runtime/client.ts";
import { collect } from "../../ui/cli/flags.ts";
import { waitForBrowser } from "../../ui/cli/sign-in.ts";
import { type AddSubcommand, EXIT, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { printNotes, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";

const EXAMPLES = `
Examples:
  xagent mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  xagent mcp add tickets https://mcp.example.com/mcp --header 'Authorization: Bearer \${TICKETS_TOKEN}'`;

const scopeOption = (help: string) => new Option("-s, --scope <scope>", help).choices(["home", "project"]);

export const add: AddSubcommand = (program, cli) => {
  const mcp = program
    .command("mcp")
    .description("Add, list, test, remove and sign in to MCP servers.")
    .addHelpText("after", EXAMPLES);

  subcommand(mcp, "list", "List the servers that are declared for this project. None is started.", "--json")
    .option("--json", "Print JSON.")
    .action((flags: { json?: boolean }) => list(cli.client(), flags));

  mcp
    .command("add")
    .description("Add a server. Give its URL, or its command after `--`.")
    .argument("<name>")
    .argument("<command|url...>")
    .addOption(scopeOption("Add it for all your projects, or to this project's .mcp.json.").default("home"))
    .addOption(
      new Option(
        "-t, --transport <type>",
        "Name the transport, if xagent cannot tell it from the command or URL.",
      ).choices(["stdio", "http", "sse"]),
    )
    .option("-e, --env <NAME=value>", "Set an environment variable for the command. You can repeat it.", collect)
    .option("-H, --header <Name: value>", "Send this header to the URL. You can repeat it.", collect)
    .addHelpText("after", EXAMPLES)
    .action(async (name: string, words: string[], flags: AddFlags) => {
      const { path } = await cli.client().call("mcp.add", { name, scope: flags.scope, server: entryOf(words, flags) });
      const next = flags.scope === "project" ? "`xagent trust` lets it run" : "`xagent mcp test` tries it";
      await writeOut(plain(`Added ${name} to ${path}. ${next}.\n`));
    });

  subcommand(mcp, "remove <name>", "Remove a server from its file.", "docs")
    .addOption(scopeOption("Choose the file to remove it from, if both have it."))
    .action(async (name: string, { scope }: { scope?: Scope }) => {
      const { path } = await cli.client().call("mcp.remove", { name, scope });
      await writeOut(plain(`Removed ${name} from ${path}.\n`));
    });

  subcommand(mcp, "test [name]", "Start a server and list what it offers. With no name, try them all.", "docs")
    .option("--json", "Print JSON.")
    .action(async (name: string | undefined, flags: { json?: boolean }) => {
      if (!(await test(cli.client(), name, flags))) cli.exitCode = EXIT.failed;
    });

  subcommand(mcp, "login <name>", "Sign in to a server with OAuth, in a browser.", "tracker").action((name: string) =>
    login(cli.client(), name),
  );

  subcommand(mcp, "logout <name>", "Delete a server's stored tokens.", "tracker").action(async (name: string) => {
    const { wasSignedIn } = await cli.client().call("mcp.logout", { name });
    await writeOut(plain(wasSignedIn ? `Deleted the tokens of ${name}.\n` : `You were not signed in to ${name}.\n`));
  });
};

async function list(client: Client, { json }: { json?: boolean }) {
  const { servers, problems } = await client.call("mcp.list", {});
  if (json) return writeJson({ servers, problems });
  const rows = servers.map(({ name, source, state, signedIn, target }) => [
    name,
    source,
    state === "idle" ? (signedIn ? "signed in, not started" : "not started") : state,
    target,
  ]);
  const none = "There are no MCP servers. `xagent mcp add` adds one.\n";
  await writeOut(rows.length > 0 ? table([["NAME", "SOURCE", "STATE", "COMMAND OR URL"], ...rows]) : none);
  const notes = [
    ...servers.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : [])),
    ...problems.map(({ path, problem }) => `${path}: ${problem}`),
    ...(servers.some(({ state }) => state === "untrusted") ? ["`xagent trust` reviews the untrusted ones."] : []),
  ];
  printNotes(notes);
}

async function test(client: Client, only: string | undefined, { json }: { json?: boolean }): Promise<boolean> {
  const { servers } = await client.call("mcp.list", {});
  const names = only ? [only] : servers.filter(({ state }) => state === "idle").map(({ name }) => name);
  if (names.length === 0) throw usageError("No server can be started. `xagent mcp list` says why.");
  const results = await Promise.all(
    names.map(async (name) => ({ name, ...(await client.call("mcp.test", { name })) })),
  );
  if (json) await writeJson(only ? results[0] : { servers: results });
  for (const { name, problem, offers, leftOut } of json ? [] : results) {
    const count = (kind: string) => `${kind}s: ${offers.filter((offer) => offer.kind === kind).length}`;
    await writeOut(plain(`${name}: ${problem ?? `works (${["tool", "resource", "prompt"].map(count).join(", ")})`}\n`));
    if (only) await writeOut(table(offers.map(({ kind, name, description }) => [kind, name, description])));
    printNotes(leftOut.map((entry) => `${name}: left out ${entry}`));
  }
  return results.every(({ ok }) => ok);
}

async function login(client: Client, name: string) {
  const { loginId, url } = await client.call("mcp.login", { name });
  await waitForBrowser(name, url, (redirectUrl) => client.call("mcp.finishLogin", { loginId, redirectUrl }));
  await writeOut(plain(`Signed in to ${name}.\n`));
}

// Turns the words and flags of `xagent mcp add` into a server's entry.

type Scope = "home" | "project";

interface AddFlags {
  scope: Scope;
  transport?: "stdio" | "http" | "sse";
  env?: string[];
  header?: string[];
}

function entryOf([first = "", ...args]: string[], { scope, transport, env, header }: AddFlags) {
  const isUrl = transport ? transport !== "stdio" : /^https?:\/\//i.test(first);
  if (isUrl && (env || args.length > 0)) throw usageError("A URL takes --header, but no --env and no arguments.");
  if (isUrl)
    return {
      type: transport ?? (/\/sse\/?(\?|$)/.test(first) ? "sse" : "http"),
      url: first,
      headers: pairs(header, ":"),
    };
  if (header) throw usageError("A command takes --env, but no --header. A URL starts with https://.");
  // A server of the home is used from every folder.
  const isFile = (word: string) => /[./]/.test(word) && statSync(word, { throwIfNoEntry: false })?.isFile();
  const anchored = (word: string) => (scope === "home" && word.length < 256 && isFile(word) ? resolve(word) : word);
  return { command: anchored(first), args: args.map(anchored), env: pairs(env, "=") };
}

function pairs(given: string[] | undefined, between: string) {
  const split = given?.map((text) => {
    const at = text.indexOf(between);
    if (at < 1) throw usageError(`Write each --${between === "=" ? "env as NAME=value" : "header as 'Name: value'"}.`);
    return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
  });
  return split && Object.fromEntries(split);
}
