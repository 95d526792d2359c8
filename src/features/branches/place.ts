import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { messageIn, type Tree } from "./tree.ts";

export const EntryId = z.int().describe("From `sessions.tree`.");

export const Edit = z
  .boolean()
  .default(false)
  .describe("Stop just before this message of the person's, so that another can take its place.");

export const Draft = z
  .object({ text: z.string(), attachments: z.int() })
  .nullable()
  .describe("With `edit`: the message, redacted, and how many attachments it had.");

export function findPlace(tree: Tree, entryId: number, edit: boolean, { store, redactor }: Services) {
  const entry = tree.entry(entryId);
  if (!edit) {
    const isPrompt = entry.kind === "request" && !entry.outcome;
    if (isPrompt && store.runs.where([["id = ? AND request = ''", entry.runId ?? ""]], 1).length > 0) {
      throw new XagentError("invalid_request", "That message did not pass a hook. Edit it, and send it again.");
    }
    return { leaf: tree.after(entryId), draft: null };
  }
  const message = messageIn(entry);
  if (message?.kind !== "request" && message?.kind !== "steering") {
    throw new XagentError("invalid_request", `Entry ${entryId} is not a person's message, so it cannot be edited.`);
  }
  const draft = { text: redactor.redact(message.text), attachments: message.attachments };
  return { leaf: tree.before(entryId), draft };
}
