/** The part of `xagent sessions` that looks back: search, branches and export. */

import { type Command, Option } from "commander";
import { count } from "../../ui/cli/flags.ts";
import { type Cli, example } from "../../ui/cli/subcommand.ts";
import { when, writeJson, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { layOutTree } from "../../ui/tree.ts";

export function addHistoryCommands(sessions: Command, cli: Cli) {
  sessions
    .command("search <words...>")
    .addHelpText(...example("sessions search flaky login test"))
    .description("find what was said and done in this project's runs")
    .option("--all", "in every project's")
    .option("--limit <n>", "how many runs", count, 20)
    .option("--json", "as JSON")
    .action(async (words: string[], { all, limit, json }: { all?: boolean; limit: number; json?: boolean }) => {
      const query = words.join(" ");
      const { hits } = await cli.client().call("history.search", { query, cwd: all ? undefined : ".", limit });
      if (json) return writeJson({ hits });
      const found = hits.map(({ sessionId, runId, startedAt, workspaceRoot, request, excerpt }) => {
        const place = [sessionId, runId, when(startedAt), all ? plainLine(workspaceRoot, 200) : ""].join("  ");
        return `${place.trimEnd()}\n  ${plainLine(request, 200)}\n  ${plainLine(excerpt, 500)}\n`;
      });
      const none = all
        ? "No run has all of those words.\n"
        : "No run here has all of those words. --all looks in every project.\n";
      return writeOut(found.join("\n") || none);
    });

  sessions
    .command("tree <id>")
    .addHelpText(...example("sessions tree ses_3f9a0c1d2e4b5a67"))
    .description("every branch of a session, with the number of each message")
    .option("--json", "as JSON")
    .action(async (sessionId: string, flags: { json?: boolean }) => {
      const { messages } = await cli.client().call("sessions.tree", { sessionId });
      if (flags.json) return writeJson({ messages });
      const digits = String(messages.at(-1)?.entryId).length;
      const lines = layOutTree(messages).map(
        ({ message, lead }) => `${String(message.entryId).padStart(digits)}  ${lead} ${plainLine(message.text, 100)}\n`,
      );
      return writeOut(lines.join("") || "Nothing has been said in it yet.\n");
    });

  sessions
    .command("branch")
    .addHelpText(...example("sessions branch ses_3f9a0c1d2e4b5a67 12 --edit"))
    .description("move a session to a message, so that its next request goes on from there")
    .argument("<id>")
    .argument("<message>", "its number in the tree", count)
    .option("--edit", "stop just before that message of yours, and print it")
    .action(async (sessionId: string, entryId: number, { edit }: { edit?: boolean }) => {
      const { draft } = await cli.client().call("sessions.branch", { sessionId, entryId, edit });
      if (draft) await writeOut(`${plain(draft.text)}\n`);
    });

  sessions
    .command("fork")
    .addHelpText(...example("sessions fork ses_3f9a0c1d2e4b5a67"))
    .description("copy a branch into a new session, and print its id")
    .argument("<id>")
    .argument("[message]", "the last one to copy, by its number in the tree", count)
    .action(async (sessionId: string, entryId: number | undefined) => {
      await writeOut(`${(await cli.client().call("sessions.fork", { sessionId, entryId })).sessionId}\n`);
    });

  sessions
    .command("export <id>")
    .addHelpText(...example("sessions export ses_3f9a0c1d2e4b5a67 --format html > session.html"))
    .description("print a session's current branch, redacted")
    .addOption(new Option("--format <format>").choices(["markdown", "jsonl", "html"]).default("markdown"))
    .action(async (sessionId: string, { format }: { format: "markdown" | "jsonl" | "html" }) => {
      await writeOut((await cli.client().call("sessions.export", { sessionId, format })).text);
    });
}
