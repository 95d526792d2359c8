import type { MethodContext } from "../../runtime/method.ts";
import type { BindAddress } from "./address.ts";
import { createGuest } from "./guest.ts";
import type { Listener } from "./http.ts";
import { Pairing } from "./pairing.ts";
import { remotes } from "./remotes.ts";
import { announceChange } from "./state.ts";

/** Remote control of one session, from start to stop. It holds the only references to its keys. */
export class Remote {
  readonly pairing: Pairing;
  readonly #off = new AbortController();
  #stopping: Promise<void> | undefined;

  constructor(
    readonly sessionId: string,
    readonly place: BindAddress,
    private readonly listener: Listener,
    starter: MethodContext,
  ) {
    this.pairing = new Pairing(createGuest(starter, sessionId), announceChange);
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

  status() {
    return { url: this.url, kind: this.place.kind, ...this.pairing.status() };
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
