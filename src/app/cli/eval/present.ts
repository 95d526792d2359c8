import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import type { EvalReport } from "../../../features/eval/schemas.ts";
import { messageOf } from "../../../lib/errors.ts";
import { type Cli, EXIT, usageError } from "../../../ui/cli/subcommand.ts";
import { table, tell, writeJson, writeOut } from "../../../ui/output.ts";
import { plain } from "../../../ui/plain.ts";
import { armRows, caveats, headline, verdict } from "./words.ts";

export interface ReportFlags {
  json?: boolean;
  html?: string;
}

export const addReportFlags = (command: Command) =>
  command
    .option("--json", "print the report as JSON")
    .option("--html <file>", "also write it as one page, with every trajectory");

/** Asked before the runs are paid for. */
export function assertPageCanBeWritten({ html }: ReportFlags) {
  if (html === undefined) return;
  try {
    const path = resolve(html);
    const found = statSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new Error("it is a folder");
    accessSync(found ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw usageError(`--html ${html} cannot be written (${messageOf(error)}). Name a file in a folder that exists.`);
  }
}

function inWords(report: EvalReport): string {
  const paragraphs = [[headline(report)], report.differences.map(verdict), caveats(report)];
  const [first, ...rest] = paragraphs.filter((lines) => lines.length > 0).map((lines) => `${lines.join("\n")}\n`);
  return plain([first, table(armRows(report)), ...rest].join("\n"));
}

export async function present(cli: Cli, report: EvalReport, flags: ReportFlags) {
  await (flags.json ? writeJson(report) : writeOut(inWords(report)));
  const nothingMeasured = report.trials.length > 0 && report.arms.every(({ passRate }) => passRate === null);
  cli.exitCode ||= report.missing > 0 ? EXIT.workLeft : nothingMeasured ? EXIT.failed : EXIT.completed;
  if (flags.html === undefined) return;
  assertPageCanBeWritten(flags);
  writeFileSync(flags.html, (await import("./page.ts")).reportPage(report));
  tell(`Wrote ${flags.html}`);
}
