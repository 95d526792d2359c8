/** Finds the subcommands of the app and of every feature, and adds them to the program. */
import type { Command } from "commander";
import type { Feature } from "../../runtime/feature.ts";
import type { Cli } from "../../ui/cli/subcommand.ts";
import { FEATURES } from "../features.ts";

const OWN: Feature["subcommands"] = {
  run: () => import("./run.ts"),
  attach: () => import("./attach.ts"),
  rpc: () => import("./rpc.ts"),
  acp: () => import("./acp.ts"),
  config: () => import("./config.ts"),
  completions: () => import("./completions.ts"),
};
/** Help lists these first, and then the others in the order of the features. */
const FIRST = ["run", "attach", "sessions", "runs"];

const LOADERS = [...FEATURES.map((feature: Feature) => feature.subcommands), OWN].flatMap((table = {}) =>
  Object.entries(table),
);

export const subcommandNames = () => [...new Set([...FIRST, ...LOADERS.map(([name]) => name)])];

export async function addSubcommands(program: Command, cli: Cli, names = subcommandNames()) {
  for (const name of names) {
    const modules = await Promise.all(LOADERS.flatMap(([word, load]) => (word === name ? load() : [])));
    const find = () => program.commands.find((command) => command.name() === name);
    // A module that adds two subcommands is listed under both names, and must run only once.
    if (!find()) for (const module of modules) if ("add" in module) module.add(program, cli);
    const command = find();
    if (!command) throw new Error(`A feature.ts declares the subcommand ${name}, but no cli.ts adds it.`);
    for (const module of modules) if ("extend" in module) module.extend(command, cli);
  }
}
