import type { RunEvent } from "../protocol/events.ts";
import type { RunIds } from "../store/runs.ts";
import { checkOnOwner } from "./liveness.ts";
import type { Services } from "./services.ts";
import { markWatched } from "./watchers.ts";

/** Returning a promise holds back the next event until it resolves. */
export type EventListener = (event: RunEvent) => void | Promise<void>;

const PAGE = 32;

interface Subscription {
  cursor: number;
  /** The runs that the client started. Without a watch, the subscription ends with them. */
  runIds: Set<string>;
  /** Those of them that left a job running, which may yet ask for a decision. */
  withJobs: Set<string>;
  watch: Disposable | undefined;
}

/**
 * One client's events. It is a cursor into the store, moved at the pace of the listener: a slow reader holds up no run
 * and fills no memory, and another process's events arrive just as this one's do.
 */
export class EventFeed {
  readonly #subscriptions = new Map<string, Subscription>();
  /** Ends that were sent though the store could not take them. They are not sent again when it can. */
  readonly #sentUnsaved = new Set<string>();
  #listening: Disposable | undefined;
  #lastPass = Promise.resolve();
  #nextPass: Promise<void> | undefined;

  constructor(
    private readonly services: Services,
    private readonly listener: EventListener,
  ) {}

  follow({ runId, sessionId }: Pick<RunIds, "runId" | "sessionId">) {
    this.#subscribe(sessionId, () => this.services.store.events.cursorBefore(runId)).runIds.add(runId);
  }

  watch(sessionId: string) {
    const subscription = this.#subscribe(sessionId, () => this.services.store.events.endCursor(sessionId));
    if (subscription.watch) return;
    const watch = new DisposableStack();
    watch.use(checkOnOwner(this.services, sessionId));
    watch.use(markWatched(this.services, sessionId));
    subscription.watch = watch;
  }

  unwatch(sessionId: string) {
    const subscription = this.#subscriptions.get(sessionId);
    subscription?.watch?.[Symbol.dispose]();
    if (subscription) subscription.watch = undefined;
    void this.#pass();
  }

  /** Resolves when all that is stored so far, of one session or of all, has been handed over. */
  async caughtUp(sessionId?: string) {
    await this.#pass();
    for (const id of sessionId === undefined ? [...this.#subscriptions.keys()] : [sessionId]) {
      const { events } = this.services.store;
      const end = events.endCursor(id);
      // The end is asked for again, because the session may be removed meanwhile.
      while ((this.#subscriptions.get(id)?.cursor ?? end) < Math.min(end, events.endCursor(id))) await this.#pass();
    }
  }

  /** A page for each session in turn, so that a busy one holds up no other. Passes never overlap. */
  #pass(): Promise<void> {
    const deliver = async () => {
      this.#nextPass = undefined;
      for (const [sessionId, subscription] of this.#subscriptions) await this.#deliverPage(sessionId, subscription);
    };
    this.#nextPass ??= this.#lastPass.then(deliver, deliver);
    this.#lastPass = this.#nextPass;
    return this.#nextPass;
  }

  close() {
    this.#listening?.[Symbol.dispose]();
    for (const { watch } of this.#subscriptions.values()) watch?.[Symbol.dispose]();
    this.#subscriptions.clear();
  }

  #subscribe(sessionId: string, start: () => number): Subscription {
    this.#listening ??= this.services.notifiers.events.listen(() => void this.#pass());
    return this.#subscriptions.getOrInsertComputed(sessionId, () => ({
      cursor: start(),
      runIds: new Set(),
      withJobs: new Set(),
      watch: undefined,
    }));
  }

  async #deliverPage(sessionId: string, subscription: Subscription) {
    const page = this.services.store.events.afterCursor(sessionId, subscription.cursor, PAGE);
    const unsaved = [...this.services.unsavedEnds.values()].filter(({ event }) => event.sessionId === sessionId);
    for (const { cursor, event } of page) {
      subscription.cursor = cursor;
      await this.#send(subscription, event);
    }
    if (page.length === PAGE) {
      void this.#pass();
      return;
    }
    for (const { event } of unsaved) {
      await this.#send(subscription, event);
      this.#sentUnsaved.add(event.runId);
    }
    if (!subscription.watch && subscription.runIds.size + subscription.withJobs.size === 0)
      this.#subscriptions.delete(sessionId);
  }

  #send({ runIds, withJobs, watch }: Subscription, event: RunEvent) {
    if (event.type === "run.started" && event.parentRunId && runIds.has(event.parentRunId)) runIds.add(event.runId);
    if (event.type === "tool.completed" && event.details.running && runIds.has(event.runId)) withJobs.add(event.runId);
    if (!watch && !runIds.has(event.runId) && !withJobs.has(event.runId)) return;
    if (this.#sentUnsaved.has(event.runId)) return;
    if (event.type === "run.settled" && runIds.delete(event.runId) && event.continuedAsRunId) {
      runIds.add(event.continuedAsRunId);
    }
    return this.listener(event);
  }
}
