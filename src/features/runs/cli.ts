/** `xagent runs`. */
import type { RunRecord } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import {
  addLimitFlags,
  addPermissionFlags,
  count,
  type LimitFlags,
  limitsOf,
  type PermissionFlags,
  permissionsOf,
} from "../../ui/cli/flags.ts";
import { followRun } from "../../ui/cli/follow-run.ts";
import { ACCOUNT_STATE, type AddSubcommand, example } from "../../ui/cli/subcommand.ts";
import { localTime, print, table, writeJson, writeOut } from "../../ui/output.ts";
import { usageSummary } from "../../ui/words.ts";

interface ContinueFlags extends LimitFlags, PermissionFlags {
  json?: boolean;

  accountState?: string;
}

export const add: AddSubcommand = (program, cli) => {
  const runs = program
    .command("runs")
    .description("list, show, continue, steer, interrupt and undo runs")
    .addHelpText(...example("runs continue run_0123456789abcdef --slices 3"));

  runs
    .command("list", { isDefault: true })
    .addHelpText(...example("runs list --limit 5"))
    .description("runs, the newest first")
    .option("--session <id>", "only that session's")
    .option("--limit <n>", "how many", count, 50)
    .option("--json", "as JSON")
    .action(async (flags: { session?: string; limit: number; json?: boolean }) => {
      const found = await cli.client().call("runs.list", { sessionId: flags.session, limit: flags.limit });
      if (flags.json) return writeJson(found);
      const rows = found.runs.map((run) => [
        run.runId,
        localTime(run.startedAt),
        run.terminalCode ?? run.status,
        run.goal,
      ]);
      return writeOut(table(rows) || "There are no runs yet.\n");
    });

  runs
    .command("show <id>")
    .addHelpText(...example("runs show run_8c1e5b7a9d0f2c34"))
    .description("a run's record")
    .option("--json", "as JSON")
    .action(async (runId: string, flags: { json?: boolean }) => {
      const record = await cli.client().call("runs.find", { runId });
      await print(flags, record, recordText);
    });

  runs
    .command("events <id>")
    .addHelpText(...example("runs events run_8c1e5b7a9d0f2c34"))
    .description("a run's events, one JSON object a line")
    .action((runId: string) => printEvents(cli.client(), runId));

  const continuing = addLimitFlags(
    runs.command("continue <id>").addHelpText(...example("runs continue run_8c1e5b7a9d0f2c34 --slices 3")),
  )
    .description("go on from a stopped run, unattended, with its terms and a new budget")
    .option("--json", "print one event a line, then one result line");
  addPermissionFlags(continuing)
    .option(...ACCOUNT_STATE)
    .action(async (runId: string, flags: ContinueFlags) => {
      const { permission, allow } = permissionsOf(flags);
      const params = { runId, attended: false, permission, allow, limits: limitsOf(flags) };
      cli.exitCode = await followRun(cli.runtime(flags), !!flags.json, (client) =>
        client.call("runs.continue", params),
      );
    });

  runs
    .command("steer <id> <text...>")
    .addHelpText(...example("runs steer run_8c1e5b7a9d0f2c34 leave the tests alone"))
    .description("send a message to a live run")
    .action(async (runId: string, words: string[]) => {
      await cli.client().call("runs.steer", { runId, text: words.join(" ") });
    });

  runs
    .command("interrupt <id>")
    .addHelpText(...example("runs interrupt run_8c1e5b7a9d0f2c34"))
    .description("stop a live run")
    .action(async (runId: string) => {
      const record = await cli.client().call("runs.interrupt", { runId });
      await writeOut(
        `${record.runId}: ${record.terminalCode ?? "asked to stop, but its process has not answered yet"}\n`,
      );
    });
};

function recordText(run: RunRecord): string {
  const facts = {
    Run: run.runId,
    Session: run.sessionId,
    Status: run.terminalCode ? `${run.status} (${run.terminalCode})` : run.status,
    Reason: run.terminalReason,
    Started: localTime(run.startedAt),
    Model: run.model,
    Folder: run.workingDirectory,
    Usage: usageSummary(run.usage),
    Continues: run.resumedFromRunId,
    Next: run.continuedAsRunId,
  };
  const lines = Object.entries(facts).flatMap(([label, value]) => (value ? `${label.padEnd(11)}${value}` : []));
  const checklist = run.checklist.map(({ text, status }) => `[${status === "done" ? "x" : " "}] ${text}`);
  return `${[lines.join("\n"), run.goal.replace(/^/gm, "> "), checklist.join("\n"), run.text].filter(Boolean).join("\n\n")}\n`;
}

async function printEvents(client: Client, runId: string, after = 0): Promise<void> {
  const { events } = await client.call("runs.events", { runId, after });
  for (const event of events) await writeJson(event);
  const last = events.at(-1);
  if (last) return printEvents(client, runId, last.seq);
}
