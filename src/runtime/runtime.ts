import { type Client, type ClientOptions, connect, type Link } from "./client.ts";
import type { Feature } from "./feature.ts";
import { Services } from "./services.ts";

export interface Runtime {
  connect(options?: ClientOptions): Client;
  /** Resolves when this process drives no run. */
  idle(): Promise<void>;
  /** Whether a run is live, a message waits for its run, or a feature is in use. */
  isBusy(): boolean;
  /** From now on this process's runs count as unwatched, although its clients still get their events. */
  markUnwatched(): void;
  /** Goes on without a terminal or caller. Resolves when it is no longer busy. */
  detach(): Promise<void>;
  /** Settles this process's live runs as `aborted`. */
  abortRuns(reason: string): Promise<void>;
  /** Aborts what is live, answers every open call, lets the clients catch up, and lets go of everything. */
  close(): Promise<void>;
}

const SHUTDOWN = "The process that ran it shut down.";

export function openRuntime(
  features: readonly Feature[],
  { accountState }: { accountState?: string | undefined } = {},
): Runtime {
  const services = new Services(features, process.env, accountState);
  const { liveRuns, liveExperiments, notifiers } = services;
  const live = () => [...liveExperiments.values(), ...liveRuns.values()];
  const links: Link[] = [];
  let closing: Promise<void> | undefined;

  /** `onChange` is called each time, because a slice that was just ending may have started the next. */
  async function idle(onChange = () => {}) {
    if (live().length === 0) return;
    await notifiers.events.until(() => {
      onChange();
      return live().length === 0 || undefined;
    });
  }

  const isBusy = () =>
    live().length > 0 || services.lastSends.size > 0 || features.some((feature) => feature.isInUse?.());

  async function detach() {
    services.isDetached = true;
    for (const link of links) link.dropEvents();
    // Calls that are waiting may need to do less now.
    notifiers.events.notify();
    await notifiers.events.until(() => !isBusy() || undefined);
  }

  const abortRuns = (reason: string) =>
    idle(() => {
      for (const work of live()) work.stop({ code: "aborted", reason });
    });

  async function close() {
    services.isClosing = true;
    // Runs first, so that whoever waits on one gets its record. Then again, for a run that an open call went on to start.
    await abortRuns(SHUTDOWN);
    await Promise.all(links.map((link) => link.endCalls()));
    await abortRuns(SHUTDOWN);
    await Promise.all(services.features.map((feature) => feature.release?.()));
    await Promise.all(links.map((link) => link.close()));
    services.close();
    // A path in one may hold anything.
    for (const text of services.exitWarnings) console.error(text.replace(/\p{Cc}/gu, "?"));
  }

  return {
    connect(options = {}) {
      const link = connect(services, options);
      links.push(link);
      return link.client;
    },
    idle: () => idle(),
    isBusy,
    markUnwatched() {
      services.isDetached = true;
    },
    detach,
    abortRuns,
    close: () => (closing ??= close()),
  };
}
