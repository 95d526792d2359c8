/** The methods that show a session's branches, move between them, and fork one into a new session. */
import * as z from "zod";
import { newId } from "../../lib/ids.ts";
import { cutMiddle } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import { SessionRecord, SessionSettings } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { assertIdle, changeSettings, settingsOf } from "../../runtime/session.ts";
import { invalidateReadCache } from "../files/index.ts";
import { messageIn, Tree } from "./tree.ts";

export const TreeMessage = z.object({
  entryId: z.int(),
  parentId: z.int().nullable().describe("The message that it follows."),
  runId: z.string().nullable(),
  kind: z.enum(["request", "steering", "reply", "compaction"]),
  text: z.string(),
  isOnBranch: z.boolean().describe("Whether it is part of the current branch."),
  settings: SessionSettings,
});
export type TreeMessage = z.infer<typeof TreeMessage>;

const EntryId = z.int().describe("From `sessions.tree`.");

const Edit = z
  .boolean()
  .default(false)
  .describe("Stop just before this message of the person's, so that another can take its place.");

const Draft = z
  .object({ text: z.string(), attachments: z.int() })
  .nullable()
  .describe("With `edit`: the message, redacted, and how many attachments it had.");

const MAX_TEXT_CHARS = 2_000;

/** A run's prefix is stored ahead of its request, so it stays on a branch that the rest of the run has left. */
const runsOn = (tree: Tree, leaf: number | null) =>
  new Set(tree.branch(leaf).flatMap(({ runId, kind }) => (runId && kind !== "prefix" ? [runId] : [])));

export const methods = {
  "sessions.tree": defineMethod({
    description: "Gives the messages of all of a session's branches, the oldest first, redacted and shortened.",
    params: z.strictObject({ sessionId: z.string() }),
    result: z.object({ messages: z.array(TreeMessage) }),
    handle({ sessionId }, { services: { store, redactor } }) {
      store.sessions.get(sessionId);
      const tree = new Tree(store, sessionId);
      const current = new Set(tree.branch(store.entries.leafOf(sessionId)).map(({ id }) => id));
      const messages: TreeMessage[] = [];
      /** What holds at each entry, and so for its children. */
      const inherited = new Map<number | null, Pick<TreeMessage, "parentId" | "settings">>();
      for (const link of tree.links.values()) {
        const { id: entryId, runId } = link;
        const above = inherited.get(link.parentId) ?? { parentId: null, settings: {} };
        const entry = link.kind === "settings" ? tree.entry(entryId) : undefined;
        const message = tree.message(link);
        inherited.set(entryId, {
          parentId: message ? entryId : above.parentId,
          settings: entry?.kind === "settings" ? entry.settings : above.settings,
        });
        if (!message) continue;
        const text = cutMiddle(redactor.redact(message.text), MAX_TEXT_CHARS);
        messages.push({ entryId, runId, kind: message.kind, text, isOnBranch: current.has(entryId), ...above });
      }
      return { messages };
    },
  }),

  "sessions.branch": defineMethod({
    description:
      "Moves an idle session to a message on any of its branches, with that branch's model, effort and fast mode. The next request goes on from there. Nothing is deleted, and no file changes.",
    params: z.strictObject({
      sessionId: z.string(),
      entryId: EntryId,
      edit: Edit,
      dryRun: z.boolean().default(false).describe("Give the result, and do not move."),
    }),
    result: z.object({
      sessionId: z.string(),
      draft: Draft,
      leftRunIds: z.array(z.string()).describe("The runs that the move leaves wholly behind, the newest first."),
    }),
    async handle({ sessionId, entryId, edit, dryRun }, { services }) {
      const { store, notifiers } = services;
      return store.transaction(() => {
        assertIdle(store, sessionId);
        const tree = new Tree(store, sessionId);
        const { leaf, draft } = findBranchPoint(tree, entryId, edit, services);
        const from = store.entries.leafOf(sessionId);
        const kept = runsOn(tree, leaf);
        const own = new Set(store.runs.where([["session_id = ?", sessionId]], -1).map(({ runId }) => runId));
        // A fork has copies of another session's entries, but none of its runs.
        const leftRunIds = [...runsOn(tree, from).difference(kept)].filter((runId) => own.has(runId));
        if (!dryRun && leaf !== from) {
          // The mode is the person's present choice. An old branch must not turn Full Permission back on.
          const { permission, plan } = settingsOf(store, sessionId);
          store.entries.setLeaf(sessionId, leaf);
          store.sessions.noteBranchMove(sessionId, store.events.endCursor(sessionId));
          notifiers.events.notify();
          changeSettings(store, sessionId, { permission, plan });
          invalidateReadCache(store, sessionId);
        }
        return { sessionId, draft, leftRunIds };
      });
    },
  }),

  "sessions.fork": defineMethod({
    description:
      "Copies a branch, as far as a message, into a new session. Its permission and its approvals are not copied.",
    params: z.strictObject({
      sessionId: z.string(),
      entryId: EntryId.optional().describe("From `sessions.tree`. Without it, the whole current branch."),
      edit: Edit,
    }),
    result: z.object({ ...SessionRecord.shape, draft: Draft }),
    async handle({ sessionId, entryId, edit }, { services }) {
      const { store } = services;
      if (edit && entryId === undefined) throw new XagentError("invalid_params", "edit: name the message, as entryId.");
      return store.transaction(() => {
        const source = store.sessions.get(sessionId);
        const tree = new Tree(store, sessionId);
        const { leaf, draft } =
          entryId === undefined
            ? { leaf: tree.settled(store.entries.leafOf(sessionId)), draft: null }
            : findBranchPoint(tree, entryId, edit, services);

        const forkId = newId("ses");
        store.sessions.create(forkId, source.workspaceRoot, source.workingDirectory);
        store.sessions.noteRequest(forkId, source.title && `Fork of ${source.title.replace(/^Fork of /, "")}`);
        const branch = [...tree.branch(leaf)].reverse().map(({ id }) => tree.entry(id));
        store.entries.copy(forkId, branch);
        store.sessions.copyValues(sessionId, forkId);
        invalidateReadCache(store, forkId);
        return { ...store.sessions.get(forkId), draft };
      });
    },
  }),
};

function findBranchPoint(tree: Tree, entryId: number, edit: boolean, { store, redactor }: Services) {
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
