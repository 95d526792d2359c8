/** `xagent config`. */
import { type AddSubcommand, example, subcommand } from "../../ui/cli/subcommand.ts";
import { writeOut } from "../../ui/output.ts";
import { configJsonSchema } from "./config-schema.ts";

const SAVE = "> ~/.xagent/config.schema.json";

export const add: AddSubcommand = (program) => {
  const config = program
    .command("config")
    .description("Print the schema of ~/.xagent/config.json.")
    .addHelpText(...example(`config schema ${SAVE}`));
  subcommand(
    config,
    "schema",
    "Print a JSON Schema of config.json, which gives your editor completion and descriptions.",
    SAVE,
  ).action(() => writeOut(`${JSON.stringify(configJsonSchema(), null, 2)}\n`));
};
