/** `xagent doctor`. */

import { basename, dirname } from "node:path";
import chalk from "chalk";
import type { Result } from "../../runtime/method-table.ts";
import { ACCOUNT_STATE, type AddSubcommand, EXIT, subcommand } from "../../ui/cli/subcommand.ts";
import { print, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";

interface Flags {
  json?: boolean;
  live?: boolean;
  salvage?: boolean;
  model?: string;
  account?: string;
  accountState?: string;
}

const COLOURS = { ok: chalk.green, warning: chalk.yellow, failed: chalk.red, skipped: chalk.dim };

export const add: AddSubcommand = (program, cli) => {
  subcommand(
    program,
    "doctor",
    "Check your config, accounts, store and tools, and test the sandbox. The exit code is 1 if a check fails.",
    "--live",
  )
    .option("--json", "Print JSON.")
    .option("--live", "Also have the model call a tool, in a few short requests.")
    .option(
      "--salvage",
      "Copy what can be read of a damaged store into a new file beside it. This says what was lost, and prints the command that puts the copy in place.",
    )
    .option("-m, --model <provider/id>", "Check this model.")
    .option("--account <name>", "Check the model with this account.")
    .option(...ACCOUNT_STATE)
    .action(async (flags: Flags) => {
      if (flags.salvage) {
        const salvaged = await cli.client(flags).call("doctor.salvage", {});
        return print(flags, salvaged, describeSalvage);
      }
      const { live, model, account } = flags;
      const report = await cli.client(flags).call("doctor.run", { live, model, account });
      if (!report.ok) cli.exitCode = EXIT.failed;
      if (flags.json) return writeJson(report);
      for (const { name, status, summary, details = [] } of report.checks) {
        const lines = plain([summary, ...details].join("\n")).replaceAll("\n", `\n${" ".repeat(19)}`);
        const mark = process.env.NO_COLOR ? status.padEnd(8) : COLOURS[status](status.padEnd(8));
        await writeOut(`${mark} ${name.padEnd(9)} ${lines}\n`);
      }
    });
};

function describeSalvage({
  original,
  path,
  sessions,
  runs,
  damagedTables,
  shortenedSessions,
}: Result<"doctor.salvage">) {
  const [folder, aside] = [dirname(original), basename(path, ".db").replace("xagent.salvaged", "damaged")];
  return [
    `Salvaged into ${path}. Sessions: ${sessions}. Runs: ${runs}.`,
    damagedTables.length > 0
      ? `Rows were lost from: ${damagedTables.join(", ")}.`
      : "Every table could be read to its end.",
    ...(shortenedSessions > 0 ? [`Sessions that go on from an earlier point: ${shortenedSessions}.`] : []),
    `${original} is unchanged. To use the new store, quit every xagent, and then:`,
    `  cd ${Bun.$.escape(folder)} && mkdir ${aside} && mv xagent.db* ${aside} && mv ${basename(path)} xagent.db\n`,
  ].join("\n");
}
