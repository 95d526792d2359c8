/** What a person has queued for after a run. It is stored, so that it outlasts the run and the terminal. */
import * as z from "zod";
import { newId } from "../../lib/ids.ts";
import { Prompt } from "../../protocol/content.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import type { Store } from "../../store/store.ts";

const MAX_DRAFTS = 50;

const Draft = z.object({
  draftId: z.string(),
  text: Prompt.describe("As it was typed: a message, a `!` command or a slash command."),
  shown: z.string().describe("The same, with long pastes folded."),
});
const Drafts = z.object({ drafts: z.array(Draft).describe("Redacted, in the order in which they are to be sent.") });

type Queue = z.infer<typeof Drafts> & { takenAfter?: string | undefined };

/** A fork copies its session's values, and must not send the same drafts. */
const keyOf = (sessionId: string) => `drafts:${sessionId}`;

const readQueue = (store: Store, sessionId: string): Queue =>
  JSON.parse(store.sessions.value(sessionId, keyOf(sessionId)) ?? '{"drafts":[]}');

function changeQueue<Result>({ store, redactor }: Services, sessionId: string, change: (queue: Queue) => Result) {
  return store.transaction(() => {
    store.sessions.get(sessionId);
    const queue = readQueue(store, sessionId);
    const result = change(queue);
    store.sessions.setValue(sessionId, keyOf(sessionId), JSON.stringify(queue));
    return { drafts: redactor.redactDeep(queue.drafts), ...result };
  });
}

export const methods = {
  "drafts.list": defineMethod({
    description: "Gives the drafts that are queued in a session. A client sends them: the runtime only keeps them.",
    params: z.strictObject({ sessionId: z.string() }),
    result: Drafts,
    handle: ({ sessionId }, { services }) => ({
      drafts: services.redactor.redactDeep(readQueue(services.store, sessionId).drafts),
    }),
  }),

  "drafts.add": defineMethod({
    description: "Queues a draft.",
    params: z.strictObject({
      sessionId: z.string(),
      ...Draft.omit({ draftId: true }).shape,
      first: z.boolean().default(false).describe("Put it before the others."),
      before: z.string().optional().describe("Put it before this draft, or first if that one has been taken."),
    }),
    result: Drafts,
    handle: ({ sessionId, first, before, ...draft }, { services }) =>
      changeQueue(services, sessionId, ({ drafts }) => {
        if (drafts.length >= MAX_DRAFTS && !first)
          throw invalidRequest(`${MAX_DRAFTS} messages are queued already. Drop one first.`);
        const at = before === undefined ? drafts.length : drafts.findIndex(({ draftId }) => draftId === before);
        drafts.splice(first ? 0 : Math.max(0, at), 0, { draftId: newId("draft"), ...draft });
        return {};
      }),
  }),

  "drafts.take": defineMethod({
    description: "Removes a draft from the queue and gives it, to one caller only.",
    params: z.strictObject({
      sessionId: z.string(),
      draftId: z.string().optional().describe("By default the first."),
      after: z.string().optional().describe("The run that has ended. Of the callers that name it, one gets a draft."),
    }),
    result: Drafts.extend({ taken: Draft.nullable().describe("Not redacted, so that it is sent as it was typed.") }),
    handle: ({ sessionId, draftId, after }, { services }) =>
      changeQueue(services, sessionId, (queue) => {
        const taken = queue.drafts.find((draft) => draftId === undefined || draft.draftId === draftId);
        if (!taken || (after !== undefined && after === queue.takenAfter)) return { taken: null };
        queue.drafts = queue.drafts.filter((draft) => draft !== taken);
        queue.takenAfter = after ?? queue.takenAfter;
        return { taken };
      }),
  }),
};
