/** `xagent runs`. */

import { basename } from "node:path";
import type { RunRecord } from "../../protocol/records.ts";
import { describeCheck } from "../../ui/check-state.ts";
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
import { eventsOf } from "../../ui/paging.ts";
import { usageSummary } from "../../ui/words.ts";

interface ContinueFlags extends LimitFlags, PermissionFlags {
  json?: boolean;
  accountState?: string;
}

const ID = "run_8c1e5b7a9d0f2c34";

export const add: AddSubcommand = (program, cli) => {
  const runs = subcommand(
    program,
    "runs",
    "List, show, continue, steer, interrupt and undo runs.",
    "continue run_0123456789abcdef --slices 3",
  );

  subcommand(runs, "list", "List the runs of all projects and how each ended, the newest first.", "--limit 5")
    .option("--session <id>", "List only this session's runs.")
    .option("--limit <n>", "List at most this many.", count, 50)
    .option("--json", "Print JSON.")
    .action(async (flags: { session?: string; limit: number; json?: boolean }) => {
      const found = await cli.client().call("runs.list", { sessionId: flags.session, limit: flags.limit });
      if (flags.json) return writeJson(found);
      const row = (run: RunRecord) => [
        run.runId,
        localTime(run.startedAt),
        run.terminalCode ?? run.status,
        basename(run.workspaceRoot),
        run.parentRunId ? `Part of ${run.parentRunId}: ${run.goal}` : run.goal,
      ];
      return writeOut(table(found.runs.map(row)) || "There are no runs yet.\n");
    });

  subcommand(runs, "show <id>", "Show what is stored about a run.", ID)
    .option("--json", "Print JSON.")
    .action(async (runId: string, flags) => print(flags, await cli.client().call("runs.find", { runId }), recordText));

  subcommand(runs, "events <id>", "Print each event of a run as a line of JSON.", ID).action(async (runId: string) => {
    for await (const event of eventsOf(cli.client(), runId)) await writeJson(event);
  });

  const goesOn = "Continue a stopped run, with its settings and a new budget. Nobody is asked for approvals.";
  const continuing = addLimitFlags(subcommand(runs, "continue <id>", goesOn, `${ID} --slices 3`));
  addPermissionFlags(continuing.option("--json", "Print each event as a line of JSON, and end with one result line."))
    .option(...ACCOUNT_STATE)
    .action(async (runId: string, flags: ContinueFlags) => {
      const { permission, allow } = permissionsOf(flags);
      const params = { runId, attended: false, permission, allow, limits: limitsOf(flags) };
      cli.exitCode = await followRun(cli.runtime(flags), !!flags.json, (client) =>
        client.call("runs.continue", params),
      );
    });

  subcommand(runs, "steer <id> <text...>", "Send a message to a live run.", `${ID} leave the tests alone`).action(
    async (runId: string, words: string[]) => {
      await cli.client().call("runs.steer", { runId, text: words.join(" ") });
    },
  );

  subcommand(runs, "interrupt <id>", "Stop a live run.", ID).action(async (runId: string) => {
    const record = await cli.client().call("runs.interrupt", { runId });
    const state = record.terminalCode ?? "asked to stop, but its process has not answered yet";
    await writeOut(`${record.runId}: ${state}\n`);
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
  return `${[lines.join("\n"), run.goal.replace(/^/gm, "> "), checklist.join("\n"), run.text, run.check && describeCheck(run.check).text].filter(Boolean).join("\n\n")}\n`;
}
