/** `xagent config`. */
import * as z from "zod";
import { configSchema } from "../../runtime/config.ts";
import { type AddSubcommand, example, subcommand } from "../../ui/cli/subcommand.ts";
import { writeOut } from "../../ui/output.ts";
import { FEATURES } from "../features.ts";

const SAVE = "> ~/.xagent/config.schema.json";

export const add: AddSubcommand = (program) => {
  const config = program
    .command("config")
    .description("print the schema of ~/.xagent/config.json")
    .addHelpText(...example(`config schema ${SAVE}`));
  subcommand(config, "schema", "print a JSON Schema, for config.json's $schema to name", SAVE).action(async () => {
    // Draft 7 is the latest that every editor supports in full.
    const schema = z.toJSONSchema(configSchema(FEATURES), { io: "input", target: "draft-7" });
    await writeOut(`${JSON.stringify(schema, null, 2)}\n`);
  });
};
