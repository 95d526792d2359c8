/** `xagent models`. */

import { Option } from "commander";
import type { Result } from "../../runtime/method-table.ts";
import { ACCOUNT_STATE, type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { printNote, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";

interface Flags {
  json?: boolean;
  use?: string;
  accountState?: string;
}

export const add: AddSubcommand = (program, cli) => {
  subcommand(program, "models", "List the models, with their context windows and prices.", "ollama")
    .argument("[provider]", "List only this provider's models. Most providers are then asked which ones they serve.")
    .option("--json", "Print JSON.")
    .addOption(new Option("--use <provider/id>", "Make this the default model.").conflicts("json"))
    .option(...ACCOUNT_STATE)
    .action(async (provider: string | undefined, flags: Flags) => {
      const client = cli.client(flags);
      if (flags.use !== undefined) {
        const { model, note } = await client.call("models.setDefault", { model: flags.use });
        return writeOut(plain(`${note ?? `The default model is now ${model}.`}\n`));
      }
      const list = await client.call("models.list", { provider });
      if (flags.json) return writeJson(list);
      for (const problem of list.problems) printNote(problem);
      if (list.models.length > 0) await writeOut(render(list));
    });
};

function render({ models, defaultModel }: Result<"models.list">): string {
  const rows = models.map(({ model, contextWindow, price, fastModeSupported, ready }) => [
    model,
    contextWindow?.toLocaleString("en-US") ?? "?",
    price ? `${price.input} / ${price.output}` : "?",
    fastModeSupported ? "yes" : "",
    [model === defaultModel && "default", !ready && "no key"].filter(Boolean).join(", "),
  ]);
  const notes = [
    "Prices are list prices in US dollars per million tokens; ? is unknown. Any other provider/id can be named too.",
    models.some((model) => model.fastModeSupported) && "Fast mode (--fast) may cost more, and promises no speed.",
    models.some((model) => !model.ready) && "`xagent login` stores a key.",
  ];
  return `${table([["MODEL", "WINDOW", "IN / OUT", "FAST", ""], ...rows])}\n${notes.filter(Boolean).join("\n")}\n`;
}
