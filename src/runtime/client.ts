import type * as z from "zod";
import { describeIssues, messageOf } from "../lib/errors.ts";
import { whyTooLarge } from "../lib/json.ts";
import { cutMiddle } from "../lib/text.ts";
import { XagentError } from "../protocol/errors.ts";
import { asStorageError } from "../store/store.ts";
import { EventFeed, type EventListener } from "./event-feed.ts";
import { settleAbandoned } from "./liveness.ts";
import type { Connection } from "./method.ts";
import { findMethod, type MethodName, type Params, type Result } from "./method-table.ts";
import type { Services } from "./services.ts";
import { assertFeatureOn } from "./switches.ts";

/** A message may quote a parameter, however long. */
const MAX_MESSAGE_CHARS = 100_000;

export interface ClientOptions {
  /** Gets the events of the runs that this client starts and of the sessions that it watches. */
  onEvent?: EventListener;
  callBack?: Connection["callBack"];
}

/** All that a front end can do. Every failure is an XagentError. */
export interface Client {
  call<Name extends MethodName>(name: Name, params: Params<Name>): Promise<Result<Name>>;
  /** For a name and parameters that came from outside. */
  callByName(name: string, params: unknown): Promise<unknown>;
}

/** The harness's own hold on a client. */
export interface Link {
  client: Client;
  /** Ends the client's waits, and resolves when all its calls have returned. */
  endCalls(): Promise<void>;
  /** For a client that has gone while its runs go on. It no longer counts as watching. */
  dropEvents(): void;
  /** Hands over the events that are left. */
  close(): Promise<void>;
}

export function connect(services: Services, { onEvent = () => {}, callBack }: ClientOptions): Link {
  const closing = new AbortController();
  const feed = new EventFeed(services, onEvent);
  const connection: Connection = {
    host: { tools: [] },
    signal: closing.signal,
    watchSession: (sessionId) => feed.watch(sessionId),
    followRun: (run) => feed.follow(run),
    unwatchSession: (sessionId) => feed.unwatch(sessionId),
    caughtUp: (sessionId) => feed.caughtUp(sessionId),
    clientFor: (sender) => clientOf({ ...connection, host: { ...connection.host, sender } }),
    callBack,
  };

  async function dispatch(connection: Connection, name: string, params: unknown) {
    try {
      const { feature, method } = await findMethod(services.features, name);
      assertFeatureOn(services, feature);
      const tooLarge = whyTooLarge(params);
      if (tooLarge) throw new XagentError("invalid_params", `${name}: ${tooLarge}.`);
      const parsed = method.params.safeParse(params);
      if (!parsed.success) throw wrongParams(name, parsed.error);
      if (method.readsRuns ?? feature.readsRuns) await settleAbandoned(services);
      return await method.handle(parsed.data, { services, connection });
    } catch (error) {
      const known = error instanceof XagentError ? error : asStorageError(error, services.home.stateDir);
      throw new XagentError(
        known?.code ?? "internal",
        cutMiddle(services.redactor.redact(messageOf(known ?? error)), MAX_MESSAGE_CHARS),
      );
    }
  }

  const openCalls = new Set<Promise<unknown>>();
  function clientOf(connection: Connection): Client {
    function callByName(name: string, params: unknown) {
      const call = dispatch(connection, name, params).finally(() => openCalls.delete(call));
      openCalls.add(call);
      return call;
    }
    return { call: callByName as Client["call"], callByName };
  }

  return {
    client: clientOf(connection),
    async endCalls() {
      closing.abort(new XagentError("invalid_request", "The process shut down before this call was done."));
      await Promise.allSettled(openCalls);
    },
    dropEvents: () => feed.close(),
    async close() {
      await feed.caughtUp();
      feed.close();
    },
  };
}

function wrongParams(method: string, error: z.ZodError) {
  // The other issues say what was expected; an unknown key's does not.
  const next = error.issues.some(({ code }) => code === "unrecognized_keys")
    ? ` \`xagent rpc ${method.replace(".", " ")} --help\` lists the parameters.`
    : "";
  return new XagentError("invalid_params", `${method}: ${describeIssues(error)}.${next}`);
}
