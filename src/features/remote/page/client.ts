/** Calls the computer's methods over a network that comes and goes. */
import { type DeviceCall, type DeviceMethods, type DeviceReply, open, seal, TO_COMPUTER, TO_PHONE } from "../wire.ts";
import { stored } from "./stored.ts";

const RETRY_MS = [100, 500, 1_000, 2_000, 4_000];

export type Connectivity = "online" | NoReply;

export class CallError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export class RemoteClient {
  connectivity: Connectivity = "online";
  onConnectivity = () => {};
  /** Resolves with the reason when the computer says that this key is void. */
  readonly ended: Promise<string>;
  #end = (_reason: string) => {};
  /** Aborting one cuts short an attempt, or the pause before the next. */
  readonly #underWay = new Set<AbortController>();

  constructor(private readonly key: Uint8Array) {
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
    // A request from before the screen was locked or the network changed may hang for good.
    const retryNow = () => {
      for (const attempt of this.#underWay) attempt.abort();
    };
    addEventListener("online", retryNow);
    addEventListener("offline", retryNow);
    document.addEventListener("visibilitychange", () => document.hidden || retryNow());
  }

  /** Tries until the computer answers, so a call that changes anything needs an `id`. It hangs once all is over. */
  async call<Name extends keyof DeviceMethods>(call: DeviceCall<Name>): Promise<DeviceMethods[Name]["result"]> {
    for (let failures = 0; ; failures++) {
      // After a failure, a reply is wanted at once, to know that the way is open again.
      const isHeld = failures === 0 && "wait" in call.params && call.params.wait === true;
      const body = "wait" in call.params ? { ...call, params: { ...call.params, wait: isHeld } } : call;
      const reply = await this.#abortable((abort) =>
        post<DeviceMethods[Name]["result"]>("/call", this.key, body, { abort, isHeld }),
      );
      if (typeof reply === "string") {
        if (failures > 0) this.#setConnectivity(reply);
        await this.#abortable((abort) => pause(RETRY_MS[failures] ?? 4_000, abort.signal));
        continue;
      }
      this.#setConnectivity("online");
      if ("result" in reply) return reply.result;
      if ("error" in reply) throw new CallError(reply.error.code, reply.error.message);
      this.#end(reply.ended);
      return new Promise(() => {});
    }
  }

  async #abortable<Result>(work: (abort: AbortController) => Promise<Result>) {
    const abort = new AbortController();
    this.#underWay.add(abort);
    return work(abort).finally(() => this.#underWay.delete(abort));
  }

  #setConnectivity(connectivity: Connectivity) {
    if (connectivity === this.connectivity) return;
    this.connectivity = connectivity;
    this.onConnectivity();
  }
}

export const pause = (ms: number, signal?: AbortSignal) =>
  new Promise((resolve) => {
    setTimeout(resolve, ms);
    signal?.addEventListener("abort", resolve);
  });

export const newCallId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** How long the computer holds a call that has `wait`. */
const HELD_MS = 20_000;
/** For a reply to begin. A phone that has left the Wi-Fi gets no error, only silence. */
const REPLY_MS = 8_000;
const BODY_MS = 60_000;

const lastCounter = stored<number>("counter");

/** The clock keeps it rising even if storage was cleared, and storage does if the clock is put back. */
function nextCounter() {
  const counter = Math.max((lastCounter.get() ?? 0) + 1, Date.now());
  lastCounter.set(counter);
  return counter;
}

/** Neither is authentic, since anybody on the network can cause it. So neither makes the page forget its key. */
export type NoReply = "offline" | "refused";

export async function post<Result>(
  path: "/pair" | "/call",
  key: Uint8Array,
  body: unknown,
  { abort = new AbortController(), isHeld = false } = {},
): Promise<DeviceReply<Result> | NoReply> {
  const counter = nextCounter();
  const giveUpIn = (ms: number) => setTimeout(() => abort.abort(), ms);
  let timer = giveUpIn(isHeld ? HELD_MS + REPLY_MS : REPLY_MS);
  try {
    const sealed = seal(key, TO_COMPUTER, { counter, body });
    const response = await fetch(path, { method: "POST", body: sealed, signal: abort.signal });
    if (response.status === 403) return "refused";
    clearTimeout(timer);
    timer = giveUpIn(BODY_MS);
    const frame = open(key, TO_PHONE, new Uint8Array(await response.arrayBuffer()));
    return frame?.counter === counter ? (frame.body as DeviceReply<Result>) : "offline";
  } catch {
    return "offline";
  } finally {
    clearTimeout(timer);
  }
}
