/** `xagent plugins`. */

import { messageOf } from "../../lib/errors.ts";
import { describeProblem } from "../../protocol/routes.ts";
import { type AddSubcommand, EXIT, onStopSignal, subcommand } from "../../ui/cli/subcommand.ts";
import { printNote, table, writeJson, writeOut } from "../../ui/output.ts";
import { plainLine } from "../../ui/plain.ts";
import type { PluginRecord } from "./schemas.ts";
import { afterInstall, afterRemoval } from "./wording.ts";

export const add: AddSubcommand = (program, cli) => {
  // git runs apart from the tty, so Ctrl+C reaches it only through the runtime, which also clears the draft away.
  const stopFetchingOnSignal = () =>
    onStopSignal(async (signal) => {
      await cli.runtime().close();
      process.exit(EXIT[signal]);
    });
  const plugins = program
    .command("plugins")
    .description("Add, switch, update and remove plugins and optional features.")
    .hook("preAction", stopFetchingOnSignal)
    .addHelpText("after", "\nExamples:\n  xagent plugins add ./release-kit\n  xagent plugins disable web");

  subcommand(plugins, "list", "List the installed plugins and the optional built-in features.", "--json")
    .option("--json", "Print JSON.")
    .action(async (flags: { json?: boolean }) => {
      const list = await cli.client().call("plugins.list", {});
      if (flags.json) return writeJson(list);
      await writeOut(table([["NAME", "STATE", "SOURCE", "PREFIX", "DESCRIPTION"], ...list.plugins.map(rowOf)]));
      warn(list.problems.map(describeProblem));
    });

  subcommand(
    plugins,
    "marketplace <source>",
    "List the plugins that a marketplace offers.",
    "anthropics/claude-plugins-official",
  )
    .option("--json", "Print JSON.")
    .action(async (source: string, flags: { json?: boolean }) => {
      const list = await cli.client().call("plugins.marketplace", { source });
      if (flags.json) return writeJson(list);
      const rows = list.plugins.map(({ name, description }) => [name, plainLine(description, 100)]);
      await writeOut(table([["NAME", "DESCRIPTION"], ...rows]));
      await report(`To add one: xagent plugins add <name>@${source}`, list.problems);
    });

  const command = (usage: string, description: string, sample = "my-plugin") =>
    subcommand(plugins, usage, description, sample);

  command(
    "add <source>",
    "Install a plugin from a folder, a git URL[#branch] or name@marketplace. None of its code is run.",
    "./my-plugin",
  ).action(async (source: string) => {
    const plugin = await cli.client().call("plugins.add", { source });
    await report(afterInstall("Added", plugin), plugin.problems);
  });

  for (const verb of ["enable", "disable"] as const) {
    const state = verb === "enable" ? "on" : "off";
    command(`${verb} <name>`, `Turn a plugin or an optional feature ${state}.`, "web").action(async (name: string) => {
      const plugin = await cli.client().call(`plugins.${verb}`, { name });
      await report(`${plugin.name} is ${state}, from the next run.`, plugin.problems);
    });
  }

  async function update(name: string) {
    const plugin = await cli.client().call("plugins.update", { name });
    await report(afterInstall("Updated", plugin), plugin.problems);
  }
  command("update [name]", "Fetch a plugin again from where you added it. With no name, update all.").action(
    async (only?: string) => {
      if (only !== undefined) return update(only);
      const added = (await cli.client().call("plugins.list", {})).plugins.filter(({ origin }) => origin);
      if (added.length === 0) await report("No plugin has been added from a folder or URL.");
      for (const { name } of added) {
        await update(name).catch((error) => {
          warn([`${name} was not updated. ${messageOf(error)}`]);
          cli.exitCode = EXIT.failed;
        });
      }
    },
  );

  command("remove <name>", "Delete the installed copy of a plugin.").action(async (name: string) =>
    report(afterRemoval(await cli.client().call("plugins.remove", { name }))),
  );
};

const rowOf = ({ name, enabled, source, origin, prefix, description }: PluginRecord) => [
  name,
  enabled ? "on" : "off",
  origin ?? source,
  prefix === null ? "" : `/${prefix}:`,
  description,
];

async function report(text: string, problems: string[] = []) {
  await writeOut(`${plainLine(text, 1_000)}\n`);
  warn(problems);
}

function warn(problems: string[]) {
  for (const problem of problems) printNote(plainLine(`Warning: ${problem}`, 1_000));
}
