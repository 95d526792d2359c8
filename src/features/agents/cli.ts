/** `xagent agents`. */

import { Option } from "commander";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { print, printNotes, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";
import type { Profile, ProfileList } from "./schemas.ts";

type Scope = "home" | "project";

const scopeOption = (help: string) => new Option("--scope <scope>", help).choices(["home", "project"]);

export const add: AddSubcommand = (program, cli) => {
  const agents = subcommand(
    program,
    "agents",
    "List, show, create and remove subagent profiles.",
    "create reviewer --from explorer",
  );

  subcommand(agents, "list", "List the profiles that the next run here would have.", "--json")
    .option("--json", "Print JSON.")
    .action(async (flags: { json?: boolean }) => {
      const list = await cli.client().call("agents.list", {});
      if (flags.json) return writeJson(list);
      const rows = list.profiles.map(({ name, source, description }) => [name, source, description]);
      await writeOut(table([["NAME", "SOURCE", "DESCRIPTION"], ...rows]));
      printNotes(notes(list));
    });

  subcommand(agents, "show <name>", "Show a profile as xagent understands it.", "explorer")
    .option("--json", "Print JSON.")
    .action(async (name: string, flags) => print(flags, await cli.client().call("agents.get", { name }), describe));

  subcommand(agents, "create <name>", "Write a new profile file for you to edit.", "reviewer --from explorer")
    .addOption(scopeOption("Put it in this project, or in xagent's home for all your projects.").default("project"))
    .option("--from <profile>", "Start from a copy of this profile.")
    .action(async (name: string, flags: { scope: Scope; from?: string }) => {
      const { path } = await cli.client().call("agents.create", { name, ...flags });
      await writeOut(plain(`Created ${path}\n`));
    });

  subcommand(agents, "remove <name>", "Delete a profile's file.", "reviewer")
    .addOption(
      scopeOption("Choose which file to delete. The default is the project's, or else the one in xagent's home."),
    )
    .action(async (name: string, flags: { scope?: Scope }) => {
      const { path } = await cli.client().call("agents.remove", { name, ...flags });
      await writeOut(plain(`Removed ${path}\n`));
    });
};

const notes = ({ profiles, problems }: ProfileList) => [
  ...profiles.flatMap(({ name, warnings }) => warnings.map((warning) => `Warning: ${name}: ${warning}`)),
  ...problems.map(({ path, problem }) => `Not loaded: ${path}: ${problem}`),
];

function describe(profile: Profile): string {
  const names = (list: string[] | null) => list && (list.join(", ") || "none");
  const facts = Object.entries({
    name: profile.name,
    source: profile.path ?? profile.source,
    description: profile.description,
    color: profile.color,
    tools: names(profile.tools),
    denied: names(profile.disallowedTools),
    plugins: names(profile.plugins),
    variant: profile.variant,
    model: profile.model,
    effort: profile.effort,
  });
  const lines = [...facts, ...profile.warnings.map((warning) => ["warning", warning] as const)].map(
    ([label, value]) => label.padEnd(13) + (value ?? "the parent's").replaceAll("\n", "\n".padEnd(14)),
  );
  return `${lines.join("\n")}\n\n${profile.role}\n`;
}
