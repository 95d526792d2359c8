import type { Result } from "../../../runtime/method-table.ts";
import { type AddSubcommand, EXIT, example } from "../../../ui/cli/subcommand.ts";
import { print } from "../../../ui/output.ts";
import { addSuiteFlags, type SuiteFlags, suiteOf } from "./suite-flags.ts";

export const addVerify: AddSubcommand = (parent, cli) => {
  addSuiteFlags(parent.command("verify").addHelpText(...example("eval verify ./suite")))
    .description("with no model, prove that each check fails the untouched task and passes its solution")
    .option("--json", "as JSON")
    .action(async (suite: string, flags: SuiteFlags & { json?: boolean }) => {
      const result = await cli.client().call("eval.verify", suiteOf(suite, flags));
      await print(flags, result, () => result.tasks.map(describe).join(""));
      if (!result.ok) cli.exitCode = EXIT.failed;
    });
};

function describe({ task, skipped, cases }: Result<"eval.verify">["tasks"][number]): string {
  if (skipped) return `skip  ${task}: ${skipped}\n`;
  const bad = cases.filter(({ ok }) => !ok);
  const unproven = cases.some(({ name }) => name === "solution") ? "" : " (no solution/ shows that it can pass)";
  if (bad.length === 0) return `ok    ${task}${unproven}\n`;
  return bad
    .map(({ name, output }) => {
      const expected = name === "solution" ? "pass" : "fail";
      return `FAIL  ${task}: the check should ${expected} on ${name}\n${output && `${output.replace(/^/gm, "      ")}\n`}`;
    })
    .join("");
}
