/** `xagent sessions tree`, `branch` and `fork`. */

import { count } from "../../ui/cli/flags.ts";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { writeJson, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { layOutTree } from "./tree-lines.ts";

export const extend: AddSubcommand = (sessions, cli) => {
  subcommand(
    sessions,
    "tree <id>",
    "every branch of a session, with the number of each message",
    "ses_3f9a0c1d2e4b5a67",
  )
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

  subcommand(
    sessions,
    "branch",
    "move a session to a message, so that its next request goes on from there",
    "ses_3f9a0c1d2e4b5a67 12 --edit",
  )
    .argument("<id>")
    .argument("<message>", "its number in the tree", count)
    .option("--edit", "stop just before that message of yours, and print it")
    .action(async (sessionId: string, entryId: number, { edit }: { edit?: boolean }) => {
      const { draft } = await cli.client().call("sessions.branch", { sessionId, entryId, edit });
      if (draft) await writeOut(`${plain(draft.text)}\n`);
    });

  subcommand(sessions, "fork", "copy a branch into a new session, and print its id", "ses_3f9a0c1d2e4b5a67")
    .argument("<id>")
    .argument("[message]", "the last one to copy, by its number in the tree", count)
    .action(async (sessionId: string, entryId: number | undefined) => {
      await writeOut(`${(await cli.client().call("sessions.fork", { sessionId, entryId })).sessionId}\n`);
    });
};
