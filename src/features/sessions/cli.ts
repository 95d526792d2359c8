/** `xagent sessions`. */

import { Option } from "commander";
import type { SessionEntry } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { count } from "../../ui/cli/flags.ts";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { callSummary, sessionState } from "../../ui/conversation-words.ts";
import { localTime, table, writeJson, writeOut } from "../../ui/output.ts";
import { readWholeBranch } from "../../ui/paging.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { layOutTree } from "./tree-lines.ts";

export const add: AddSubcommand = (program, cli) => {
  const description = "List, search, show, branch, export and remove sessions.";
  const sessions = subcommand(program, "sessions", description, "list --all");
  /** For one that takes a session's id first. */
  const command = (usage: string, description: string, sample = "") =>
    subcommand(sessions, usage, description, `ses_3f9a0c1d2e4b5a67 ${sample}`.trim());

  subcommand(sessions, "list", "List this workspace's sessions, the latest first.", "--all")
    .option("--all", "List those of every workspace.")
    .option("--limit <n>", "List at most this many.", count, 50)
    .option("--json", "Print JSON.")
    .action((flags) => list(cli.client(), flags));

  command("show <id>", "Show a session's conversation.")
    .option("--json", "Print JSON.")
    .action(async (sessionId: string, flags: { json?: boolean }) => {
      const session = await readWholeBranch(cli.client(), sessionId);
      if (flags.json) return writeJson(session);
      await writeOut(plain(`${session.title}\n${session.workspaceRoot}\n`));
      for (const entry of session.entries) await writeOut(plain(entryText(entry)));
    });

  command("export <id>", "Print a session's current branch, with secrets masked.", "--format html > session.html")
    .addOption(
      new Option("--format <format>", "Choose the format.").choices(["markdown", "jsonl", "html"]).default("markdown"),
    )
    .action(async (sessionId: string, { format }: { format: "markdown" | "jsonl" | "html" }) => {
      await writeOut((await cli.client().call("sessions.export", { sessionId, format })).text);
    });

  command("rename <id> <name...>", "Name a session, in at most six words.", "Login fix").action(
    async (sessionId: string, words: string[]) => {
      await cli.client().call("sessions.rename", { sessionId, name: words.join(" ") });
    },
  );

  command(
    "compact <id> [focus...]",
    "Replace a session's older history with a summary. The summary keeps what you name as the focus.",
    "keep the failing commands",
  ).action(async (sessionId: string, words: string[]) => {
    const focus = words.join(" ") || undefined;
    const { compaction } = await cli.client().call("sessions.compact", { sessionId, focus });
    await writeOut(
      compaction ? `Summarised ${compaction.entriesSummarised} entries.\n` : "There is nothing to summarise.\n",
    );
  });

  command("remove <id>", "Delete a session with its runs.").action(async (sessionId: string) => {
    await cli.client().call("sessions.remove", { sessionId });
  });

  command("tree <id>", "Show every branch of a session, with the number of each message.")
    .option("--json", "Print JSON.")
    .action(async (sessionId: string, flags: { json?: boolean }) => {
      const { messages } = await cli.client().call("sessions.tree", { sessionId });
      if (flags.json) return writeJson({ messages });
      const digits = String(messages.at(-1)?.entryId).length;
      const lines = layOutTree(messages).map(
        ({ message, lead }) => `${String(message.entryId).padStart(digits)}  ${lead} ${plainLine(message.text, 100)}\n`,
      );
      return writeOut(lines.join("") || "Nothing has been said in it yet.\n");
    });

  command("branch <id>", "Move a session back to a message. Its next request goes on from there.", "12 --edit")
    .argument("<message>", "Give the number that `xagent sessions tree` shows.", count)
    .option("--edit", "Stop just before that message of yours, and print it.")
    .action(async (sessionId: string, entryId: number, { edit }: { edit?: boolean }) => {
      const { draft } = await cli.client().call("sessions.branch", { sessionId, entryId, edit });
      if (draft) await writeOut(`${plain(draft.text)}\n`);
    });

  command("fork <id>", "Copy a branch into a new session, and print its id.")
    .argument("[message]", "Name the last message to copy, by the number that `xagent sessions tree` shows.", count)
    .action(async (sessionId: string, entryId: number | undefined) => {
      await writeOut(`${(await cli.client().call("sessions.fork", { sessionId, entryId })).sessionId}\n`);
    });
};

async function list(client: Client, flags: { all?: boolean; limit: number; json?: boolean }) {
  const { sessions } = await client.call("sessions.list", { cwd: flags.all ? undefined : ".", limit: flags.limit });
  if (flags.json) return writeJson({ sessions });
  const none = flags.all
    ? "There are no sessions yet."
    : "This workspace has no sessions. --all lists every workspace's.";
  const rows = sessions.map((session) => [
    session.sessionId,
    sessionState(session) ?? localTime(session.updatedAt),
    session.title,
    flags.all ? session.workspaceRoot : "",
  ]);
  return writeOut(table(rows) || `${none}\n`);
}

function entryText(entry: SessionEntry): string {
  switch (entry.kind) {
    case "request":
    case "steering":
      return `\n${entry.text.trimEnd().replace(/^/gm, "> ")}\n\n`;
    case "reply": {
      const calls = entry.calls.map((call) => `  - ${plainLine(callSummary(call), 120)}`);
      return [entry.text, ...calls].map((line) => line && `${line}\n`).join("");
    }
    case "result":
      return entry.isError ? `    ${entry.tool}: ${plainLine(entry.text, 120)}\n` : "";
    case "compaction":
      return "\n(The model has only a summary of the older part of what is above.)\n\n";
  }
}
