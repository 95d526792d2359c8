/** `xagent skills`. */

import { describeProblem } from "../../protocol/routes.ts";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { printNotes, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";

interface Flags {
  json?: boolean;
  variant?: string;
}

export const add: AddSubcommand = (program, cli) => {
  const skills = subcommand(program, "skills", "List and show skills.", "show plugin-authoring");
  const command = (usage: string, description: string, sample?: string) =>
    subcommand(skills, usage, description, sample)
      .option("--variant <scope[@version]>", "Include the skills of this variant.")
      .option("--json", "Print JSON.");

  command("list", "List the skills that the next run here would have.").action(async ({ json, variant }: Flags) => {
    const list = await cli.client().call("skills.list", { variant });
    if (json) return writeJson(list);
    const rows = list.skills.map(({ name, source, plugin, manual, description }) => [
      name,
      plugin ? `plugin ${plugin}` : source,
      manual ? `(only when named) ${description}` : description,
    ]);
    await writeOut(table([["NAME", "SOURCE", "DESCRIPTION"], ...rows]));
    printNotes(list.problems.map((problem) => `Not loaded: ${describeProblem(problem)}`));
  });

  command("show <name>", "Show a skill as the model gets it.", "plugin-authoring").action(
    async (name: string, { json, variant }: Flags) => {
      const skill = await cli.client().call("skills.get", { name, variant });
      if (json) return writeJson(skill);
      await writeOut(plain(`${skill.name} (${skill.path ?? skill.source})\n${skill.description}\n\n${skill.text}\n`));
    },
  );
};
