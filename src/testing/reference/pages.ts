/** Writes the generated pages of docs/reference/ from the definitions in the source: `npm run docs`. */
import { join } from "node:path";
import type { Argument, Command, Option } from "commander";
import { schemaOf } from "../../agent/prompt/prefix.ts";
import { configJsonSchema, keysOf } from "../../app/cli/config-schema.ts";
import { FEATURES } from "../../app/features.ts";
import { noteOn, typeText } from "../../app/rpc/help.ts";
import type { JsonSchema } from "../../app/rpc/openrpc.ts";
import { KEYS } from "../../features/commands/keys.ts";
import { BUILT_IN } from "../../providers/built-in.ts";
import type { Provider } from "../../providers/provider.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Tool } from "../../runtime/tool.ts";
import { EXIT } from "../../ui/cli/subcommand.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import { commandTree } from "../command-tree.ts";
import { code, described, page, table } from "./markdown.ts";
import { rpcPage } from "./rpc.ts";

export const REFERENCE = join(import.meta.dir, "../../../docs/reference");

/** The folder's other pages, environment.md and limits.md, are written by hand. */
export const PAGES = {
  "cli.md": cliPage,
  "config.md": configPage,
  "commands.md": commandsPage,
  "tools.md": toolsPage,
  "providers.md": providersPage,
  "rpc.md": rpcPage,
};

const EXIT_MEANINGS: Record<keyof typeof EXIT, string> = {
  completed: "The run or the command succeeded.",
  failed: "It failed.",
  usage: "The command line or the configuration is wrong.",
  workLeft:
    "The run stopped with work left, or a call was refused because it needed an approval. stderr names the flag that would have allowed the call. `review`, `eval` and `runs undo` also use this code.",
  SIGHUP: "It got SIGHUP. Under `nohup`, this signal is ignored.",
  SIGINT: "It got SIGINT. After any of these signals the run is first stored as `aborted`. A second one exits at once.",
  SIGTERM: "It got SIGTERM.",
};

async function cliPage() {
  const program = (await commandTree()).get("") as Command;
  const exitCodes = Object.entries(EXIT).map(([name, value]) => [`${value}`, Reflect.get(EXIT_MEANINGS, name)]);
  return page(
    "The command line",
    "Every subcommand and flag of `xagent`. Add `--help` to a command to read its part in your shell.",
    ...commandBlocks(program, "xagent"),
    "## Exit codes",
    table(["Code", "Meaning"], exitCodes),
  );
}

function commandBlocks(command: Command, name: string): string[] {
  const help = command.createHelp();
  const row = (term: string, { description, argChoices, defaultValue }: Option | Argument) => {
    const choices = argChoices ? ` The choices are ${argChoices.map(code).join(", ")}.` : "";
    const isShown = ["string", "number"].includes(typeof defaultValue);
    const fallback = isShown ? ` The default is ${code(defaultValue)}.` : "";
    return [code(term), described(`${term} of ${name}`, description) + choices + fallback];
  };
  // An argument with no description of its own is explained by that of its command.
  const operands = command.registeredArguments.filter(({ description }) => description);
  const flags = command.options.filter(({ hidden, long }) => !hidden && long !== "--help");
  const usage = command.usage().replace("[options]", flags.length > 0 ? "[flags]" : "");
  const examples = examplesOf(command);
  return [
    `${command.parent?.parent ? "###" : "##"} ${name}`,
    `Usage: ${code(`${name} ${usage.trim()}`.trim())}`,
    command.parent ? described(name, command.description()) : "",
    table(
      ["Argument or flag", "Meaning"],
      [...operands.map((operand) => row(operand.name(), operand)), ...flags.map((flag) => row(flag.flags, flag))],
    ),
    examples && `\`\`\`sh\n${examples}\n\`\`\``,
    ...help
      .visibleCommands(command)
      .flatMap((inner) => (inner.name() === "help" ? [] : commandBlocks(inner, `${name} ${inner.name()}`))),
  ];
}

/** Commander gives the text that ends a command's help only by printing it. */
function examplesOf(command: Command): string {
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  return (printed.split(/^Examples?:\n/m)[1] ?? "").replace(/^ {2}/gm, "").trim();
}

function configPage() {
  const keys = keysOf(configJsonSchema());
  const type = (key: JsonSchema) => code(typeText(key, 0));
  const fallback = (key: JsonSchema) => (key.default === undefined ? "" : code(JSON.stringify(key.default)));
  const meaning = (path: string, key: JsonSchema) => described(`${path} of config.json`, key.description);
  const section = ([name, key]: [string, JsonSchema]) => {
    const inner = keys.filter(([path]) => path.startsWith(`${name}.`));
    return [
      `## ${name}`,
      meaning(name, key),
      inner.length === 0 ? `Type: ${type(key)}.${fallback(key) && ` Default: ${fallback(key)}.`}` : "",
      table(
        ["Key", "Type", "Default", "Meaning"],
        inner.map(([path, key]) => [code(path), type(key), fallback(key), meaning(path, key)]),
      ),
    ];
  };
  return page(
    "config.json",
    "Your settings are in `~/.xagent/config.json`, or under `$XAGENT_HOME`. Every key is optional, and comments and trailing commas are allowed. An edit applies from the next run on. A wrong value or an unknown key stops a run before it starts, with a message that names the key.",
    'For completion and these descriptions in your editor, run `xagent config schema > ~/.xagent/config.schema.json` after each upgrade, and add `"$schema": "./config.schema.json"` to the file. A few rules, such as the form of a host, are checked only by xagent.',
    ...keys.filter(([path]) => !path.includes(".")).flatMap(section),
  );
}

const whenOn = ({ id, optional, offByDefault }: Feature) =>
  optional && offByDefault ? `It needs \`xagent plugins enable ${id}\`.` : "";

const sentences = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(" ");

function commandsPage() {
  const commands = builtInCommands(FEATURES).map(({ route: { name, args, description }, ...command }) => [
    code(`/${name} ${args ?? ""}`.trim()),
    sentences(
      described(`/${name}`, description && `${description}.`),
      command.feature.slashCommands?.[name]?.details,
      ...command.aliases.map((alias) => `You can also type \`/${alias}\`.`),
      command.replaceable && "A command template of this name takes its place.",
      whenOn(command.feature),
    ),
  ]);
  const keys = Object.entries(KEYS).flatMap(([group, keys]) => [
    `### ${group}`,
    table(
      ["Key", "What it does"],
      Object.entries(keys).map(([key, [meaning, details]]) => [
        code(key),
        sentences(described(key, `${meaning}.`), details),
      ]),
    ),
  ]);
  return page(
    "Slash commands and keys",
    "What you can type in the terminal. `/help` lists the same, with your own command templates and skills.",
    "## Commands",
    "A line that starts with `/` is a command, in upper or lower case. A path such as `/etc/hosts` is sent as text. A command of another coding agent, such as `/clear`, is answered with what to use here.",
    table(["Command", "What it does"], commands),
    "## Keys",
    ...keys,
  );
}

function toolsPage() {
  const section = (feature: Feature, { name, description, details, input }: Tool) => {
    const { properties = {}, required = [] }: JsonSchema = schemaOf(input);
    const rows = Object.entries(properties).map(([key, field]) => [
      code(required.includes(key) ? key : `${key}?`),
      code(typeText(field, 3)),
      noteOn(field),
    ]);
    const hasNotes = rows.some(([, , note]) => note);
    const columns = (cells: string[]) => cells.slice(0, hasNotes ? 3 : 2);
    return [
      `## ${name}`,
      sentences(described(`the tool ${name}, in its \`details\`,`, details), whenOn(feature)),
      `\`\`\`text\n${description}\n\`\`\``,
      table(columns(["Argument", "Type", "Notes"]), rows.map(columns)),
    ];
  };
  return page(
    "The model's tools",
    "What the model can call. You use these names in `--allow`, in profiles and in hooks. The box under each tool has the words that the model reads, and `?` marks an optional argument.",
    "A path is absolute, starts with `~`, `$HOME`, `$PWD` or `$TMPDIR`, or is relative to the working folder. An unknown argument fails the call, and `null` counts as left out. A result holds from 600 to 49,000 characters, depending on the model's window, and one that is cut says how to go on. See also the [limits](limits.md#tools).",
    ...FEATURES.flatMap((feature: Feature) => feature.tools?.flatMap((tool) => section(feature, tool)) ?? []),
  );
}

const API_NAMES = { anthropic: "Anthropic Messages", responses: "OpenAI Responses", chat: "Chat Completions" };

function providersPage() {
  const firstOf = (names: string[]) => names.map(code).join(", or else ");
  const keyOf = ({ keyVariables, keyIsOptional, keysPage, signIn }: Provider) =>
    sentences(
      keyVariables.length > 0 && `${firstOf(keyVariables)}${keyIsOptional ? ", if the server needs a key" : ""}.`,
      keysPage && `[Get a key](${keysPage}).`,
      signIn && `Sign in with ${signIn} in \`xagent login\`.`,
    ) || "None.";
  const addressOf = ({ baseUrl, addresses, addressVariables = [] }: Provider) =>
    sentences(
      baseUrl ? `${code(baseUrl)}.` : `Your own, such as ${code(addresses?.example ?? "")}.`,
      addressVariables.length > 0 && `Set it with ${firstOf(addressVariables.map(({ name }) => name))}.`,
    );
  const providers = BUILT_IN.map((provider) => [
    `${code(provider.name)} (${provider.label})`,
    API_NAMES[provider.api],
    keyOf(provider),
    addressOf(provider),
  ]);
  const models = BUILT_IN.filter(({ defaultModel }) => defaultModel).map(({ name, defaultModel = "", ...provider }) => [
    code(name),
    code(defaultModel),
    ...[provider.models, provider.fastMode?.models ?? {}].map((models) => Object.keys(models).map(code).join(", ")),
  ]);
  return page(
    "Built-in providers",
    "A model is named `provider/id`. To add a provider or change one, use [`providers`](config.md#providers) in config.json.",
    "## Providers",
    "If you have chosen no model, xagent uses the first of these that has a key.",
    table(["Provider", "API", "Key", "Address"], providers),
    ...BUILT_IN.map(({ name, details }) => (details ? `${code(name)}: ${details}` : "")),
    "`replay` is not a service: `replay/<file>` plays a recording of a model's replies, and needs no key.",
    "## Models",
    "You can name any id that the provider serves, listed or not. `xagent models` shows windows and prices.",
    table(["Provider", "Default model", "Listed models", "Models with fast mode"], models),
  );
}

if (import.meta.main) {
  for (const [name, render] of Object.entries(PAGES)) await Bun.write(join(REFERENCE, name), await render());
}
