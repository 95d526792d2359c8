/** Starts and stops remote control, and keeps one server for each session that has it on. */
import { networkInterfaces } from "node:os";
import * as z from "zod";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod, type MethodContext } from "../../runtime/method.ts";
import { type BindAddress, checkAddress, chooseAddress } from "./address.ts";
import { remoteConfig } from "./config.ts";
import { createGuest } from "./guest.ts";
import { type Listener, listen } from "./http.ts";
import { Pairing } from "./pairing.ts";
import { AddressKind, RemoteStatus } from "./schemas.ts";

const MAX_WAIT_MS = 20_000;

export const methods = {
  "remote.start": defineMethod({
    description:
      "Lets phones pair with a session, until `remote.stop` or the end of this connection. If that is already so it gives the current link; at another address it starts anew.",
    params: z
      .strictObject({
        sessionId: z.string(),
        bind: z.string().optional().describe("A private or loopback address of this computer."),
        network: AddressKind.exclude(["loopback"]).optional().describe("By default Tailscale, or else the LAN."),
      })
      .refine(({ bind, network }) => bind === undefined || !network, "give `bind` or `network`, not both"),
    result: z.object({ url: z.string().describe("It holds a key. Show it only to the person.") }),
    async handle({ sessionId, bind, network }, { services, connection }) {
      services.store.sessions.get(sessionId);
      const running = findRemote(sessionId);
      if (running && bind === undefined && !network) return { url: running.url };

      const named = bind ?? (network ? undefined : remoteConfig.read(services.userConfig())?.bind);
      const binding =
        named === undefined ? chooseAddress(networkInterfaces(), network) : checkAddress(networkInterfaces(), named);
      const listener = await listen(binding.address);
      // Looked for again, since another call may have started one meanwhile.
      const other = findRemote(sessionId);
      if (other?.binding.address === binding.address) {
        listener.close();
        return { url: other.url };
      }
      void other?.stop("Remote control moved to another address.");
      return { url: new Remote(sessionId, binding, listener, { services, connection }).url };
    },
  }),

  "remote.status": defineMethod({
    description:
      "Gives a session's link, devices and pairing request: at once if `revision` is absent or old, otherwise on the next change or after 20 s.",
    params: z.strictObject({ sessionId: z.string(), revision: z.int().optional() }),
    result: RemoteStatus,
    async handle({ sessionId, revision }, { services, connection }) {
      services.store.sessions.get(sessionId);
      await withinTime(MAX_WAIT_MS, connection.signal, (signal) => unlessAborted(changeSince(revision), signal));
      return statusOf(sessionId);
    },
  }),

  "remote.confirm": defineMethod({
    description: "Allows or denies the device that asks to pair. The person should first compare its code.",
    params: z.strictObject({ sessionId: z.string(), requestId: z.string(), allow: z.boolean() }),
    result: RemoteStatus,
    handle({ sessionId, requestId, allow }) {
      remoteOf(sessionId).pairing.confirm(requestId, allow);
      return statusOf(sessionId);
    },
  }),

  "remote.rotate": defineMethod({
    description: "Replaces the link, and turns away a request that came by the old one. Paired devices stay.",
    params: z.strictObject({ sessionId: z.string() }),
    result: RemoteStatus,
    handle({ sessionId }) {
      remoteOf(sessionId).pairing.rotate();
      return statusOf(sessionId);
    },
  }),

  "remote.unpair": defineMethod({
    description: "Tells a device that it is unpaired, and forgets its key.",
    params: z.strictObject({ sessionId: z.string(), deviceId: z.string() }),
    result: RemoteStatus,
    handle({ sessionId, deviceId }) {
      remoteOf(sessionId).pairing.unpair(deviceId);
      return statusOf(sessionId);
    },
  }),

  "remote.stop": defineMethod({
    description: "Tells the connected devices, closes the server and forgets every key. Runs go on.",
    params: z.strictObject({ sessionId: z.string() }),
    result: RemoteStatus,
    async handle({ sessionId }, { services }) {
      services.store.sessions.get(sessionId);
      await findRemote(sessionId)?.stop("Remote control was turned off.");
      return statusOf(sessionId);
    },
  }),
};

/** This process's servers, with those that are still closing. */
const remotes = new Set<Remote>();

/** Of one session, or of all. */
export async function stopServers(sessionId: string | undefined) {
  const ending = [...remotes].filter((remote) => sessionId === undefined || remote.sessionId === sessionId);
  await Promise.all(ending.map((remote) => remote.stop("The session has ended.")));
}

export const hasConnectedDevice = () =>
  remotes.values().some(({ pairing }) => pairing.status().devices.some(({ connected }) => connected));

let revision = 0;
let change = Promise.withResolvers<void>();

function announceChange() {
  revision++;
  change.resolve();
  change = Promise.withResolvers();
}

const changeSince = (seen: number | undefined) => (seen === revision ? change.promise : undefined);

const findRemote = (sessionId: string) =>
  remotes.values().find((remote) => remote.sessionId === sessionId && remote.isOn);

function remoteOf(sessionId: string) {
  const remote = findRemote(sessionId);
  if (remote) return remote;
  throw new XagentError("invalid_request", `Remote control is off for ${sessionId}. Start it with remote.start.`);
}

function statusOf(sessionId: string): RemoteStatus {
  const remote = findRemote(sessionId);
  if (!remote) return { url: null, kind: null, devices: [], request: null, warning: null, revision };
  return { url: remote.url, kind: remote.binding.kind, ...remote.pairing.status(), revision };
}

/** Remote control of one session, from start to stop. It holds the only references to its keys. */
class Remote {
  readonly pairing: Pairing;
  readonly #off = new AbortController();
  #stopping: Promise<void> | undefined;

  constructor(
    readonly sessionId: string,
    readonly binding: BindAddress,
    private readonly listener: Listener,
    starter: MethodContext,
  ) {
    this.pairing = new Pairing(createGuest(starter, sessionId), () => {
      announceChange();
      // A process with no terminal may be waiting for the last device to leave.
      starter.services.notifiers.events.notify();
    });
    listener.serve(this.pairing);
    starter.connection.signal.addEventListener("abort", () => this.stop("The session has ended."), {
      signal: this.#off.signal,
    });
    remotes.add(this);
    announceChange();
  }

  get isOn() {
    return !this.#off.signal.aborted;
  }

  /** A browser never sends the fragment. */
  get url() {
    return `${this.listener.origin}/#${this.pairing.linkKey}`;
  }

  stop(reason: string): Promise<void> {
    this.#stopping ??= this.#stop(reason);
    return this.#stopping;
  }

  async #stop(reason: string) {
    this.#off.abort();
    announceChange();
    await this.pairing.close(reason);
    this.listener.close();
    remotes.delete(this);
  }
}
