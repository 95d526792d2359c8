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
import { ACCOUNT_STATE, type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { localTime, print, table, writeJson, writeOut } from "../../ui/output.ts";
import { usageSummary } from "../../ui/words.ts";

interface ContinueFlags extends LimitFlags, PermissionFlags {
  json?: boolean;

  accountState?: string;
}

export const add: AddSubcommand = (program, cli) => {
  const runs = subcommand(
    program,
    "runs",
    "list, show, continue, steer, interrupt and undo runs",
    "continue run_0123456789abcdef --slices 3",
  );

  subcommand(runs, "list", "runs, the newest first", "--limit 5")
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

  subcommand(runs, "show <id>", "a run's record", "run_8c1e5b7a9d0f2c34")
    .option("--json", "as JSON")
    .action(async (runId: string, flags: { json?: boolean }) => {
      const record = await cli.client().call("runs.find", { runId });
      await print(flags, record, recordText);
    });

  subcommand(runs, "events <id>", "a run's events, one JSON object a line", "run_8c1e5b7a9d0f2c34").action(
    (runId: string) => printEvents(cli.client(), runId),
  );

  const continuing = addLimitFlags(
    subcommand(
      runs,
      "continue <id>",
      "go on from a stopped run, unattended, with its settings and a new budget",
      "run_8c1e5b7a9d0f2c34 --slices 3",
    ),
  ).option("--json", "print one event a line, then one result line");
  addPermissionFlags(continuing)
    .option(...ACCOUNT_STATE)
    .action(async (runId: string, flags: ContinueFlags) => {
      const { permission, allow } = permissionsOf(flags);
      const params = { runId, attended: false, permission, allow, limits: limitsOf(flags) };
      cli.exitCode = await followRun(cli.runtime(flags), !!flags.json, (client) =>
        client.call("runs.continue", params),
      );
    });

  subcommand(
    runs,
    "steer <id> <text...>",
    "send a message to a live run",
    "run_8c1e5b7a9d0f2c34 leave the tests alone",
  ).action(async (runId: string, words: string[]) => {
    await cli.client().call("runs.steer", { runId, text: words.join(" ") });
  });

  subcommand(runs, "interrupt <id>", "stop a live run", "run_8c1e5b7a9d0f2c34").action(async (runId: string) => {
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
