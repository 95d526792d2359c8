import * as z from "zod";
import { sleep, withinTime } from "../../lib/wait.ts";
import { checkOnOwner } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { listRevision, listRuns, waitingSessions } from "./list.ts";
import { ListedRun } from "./schemas.ts";

const MAX_WAIT_MS = 20_000;
/** Busy runs store hundreds of events in a second, and one look at the store serves them all. */
const GATHER_MS = 150;

export const methods = {
  "ps.list": defineMethod({
    description:
      "Lists the latest run of each session, in every project: those that wait for the person, then those at work, then those that ended in the last day. With the current `revision`, it answers at the next change, at shutdown or after 20 s.",
    params: z.strictObject({
      ended: z.int().min(0).max(1000).default(10).describe("The most ended runs to list."),
      revision: z.int().optional(),
    }),
    result: z.object({ revision: z.int(), runs: z.array(ListedRun) }),
    async handle({ ended, revision }, { services, connection }) {
      const { store } = services;
      if (revision !== undefined) {
        using _checking = checkOnOwner(services);
        const hasChanged = () => listRevision(store) !== revision;
        await withinTime(MAX_WAIT_MS, connection.signal, (signal) => untilTrue(services, hasChanged, signal));
      }
      // In this order, a change between the two reads makes the client ask again, and is never missed.
      return { revision: listRevision(store), runs: listRuns(store, ended) };
    },
  }),

  "ps.waiting": defineMethod({
    description:
      "Gives the sessions that have a pending decision, in every project. With `known`, it answers only once they differ from those.",
    params: z.strictObject({ known: z.array(z.string()).optional() }),
    result: z.object({ sessionIds: z.array(z.string()) }),
    async handle({ known }, { services, connection }) {
      using checking = new DisposableStack();
      if (known?.length) checking.use(checkOnOwner(services));
      const hasChanged = () => {
        // A terminal that has gone shows no count, and its waiting runs must use no CPU.
        if (services.isDetached) checking.dispose();
        return new Set(known).symmetricDifference(new Set(waitingSessions(services.store))).size > 0;
      };
      if (known) await untilTrue(services, hasChanged, connection.signal);
      return { sessionIds: waitingSessions(services.store) };
    },
  }),
};

/** Tests again only after some process has stored an event. */
async function untilTrue({ notifiers }: Services, test: () => boolean, signal: AbortSignal) {
  while (!test()) {
    // The first check is made at once, and the second at a notification.
    let checks = 0;
    await notifiers.events.until(() => ++checks > 1 || undefined, signal);
    await sleep(GATHER_MS, signal);
  }
}
