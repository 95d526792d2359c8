/** The server's side of one phone: its key, its open calls, and the replies that it may ask for again. */
import * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Guest } from "./guest.ts";
import { type DeviceReply, open, seal, TO_COMPUTER, TO_PHONE } from "./wire.ts";

const MAX_WAIT_MS = 20_000;
/** A connected page always has a call open, but for the moment between one reply and its next request. */
const BETWEEN_CALLS_MS = 3_000;
const STILL_WAITING_MS = 1_000;
const FAREWELL_MS = 1_000;
const REMEMBERED_REPLIES = 1_000;

const Call = z.strictObject({
  method: z.string(),
  params: z.unknown(),
  id: z.string().max(100).optional(),
  mayWait: z.boolean().optional(),
});
const Waits = z.object({ wait: z.literal(true) });

export const failure = (code: string, message: string): DeviceReply<never> => ({ error: { code, message } });

/** One phone, from its request to pair until it has been told that it is over. */
export class Device {
  readonly deviceId = newId("dev");
  readonly channel: Channel;
  connected = false;

  #guest: Guest | undefined;
  readonly #admitted = Promise.withResolvers<void>();
  /** Its reason is what the phone is told. */
  readonly #ending = new AbortController();
  readonly #told = Promise.withResolvers<void>();
  readonly #replies = new Map<string, Promise<DeviceReply>>();
  #openCalls = 0;
  #silence: Timer | undefined;

  constructor(
    readonly label: string,
    key: Uint8Array,
    private readonly onChange: () => void,
  ) {
    this.channel = new Channel(key);
  }

  get isPaired() {
    return this.#guest !== undefined && !this.#ending.signal.aborted;
  }

  get isOver() {
    return this.#ending.signal.aborted;
  }

  admit(guest: Guest) {
    this.#guest = guest;
    this.#admitted.resolve();
  }

  /** It can do nothing from now on. */
  end(reason: string) {
    this.#ending.abort(reason);
    this.onChange();
  }

  /** Resolves when the phone has heard of its end, or is not listening. */
  async farewell() {
    if (!this.connected) return;
    await withinTime(FAREWELL_MS, new AbortController().signal, (signal) => unlessAborted(this.#told.promise, signal));
  }

  /** `closed` resolves when the reply has been sent, or the phone has hung up. */
  async answer(body: unknown, closed: Promise<void>): Promise<DeviceReply> {
    const { signal } = this.#ending;
    this.#countAsOpen(closed);
    try {
      signal.throwIfAborted();
      const reply = await unlessAborted(this.#runOnce(body), signal);
      // When the process ends, a held call returns by itself.
      signal.throwIfAborted();
      return reply;
    } catch {
      void closed.then(this.#told.resolve);
      return { ended: signal.reason };
    }
  }

  async #runOnce(body: unknown): Promise<DeviceReply> {
    const call = Call.safeParse(body);
    if (!call.success) return failure("invalid_message", describeIssues(call.error));
    const { id, method, params, mayWait } = call.data;
    const run = () =>
      this.#run(method, params).then(
        (result) => ({ result }),
        (error) => failure(error instanceof XagentError ? error.code : "internal", messageOf(error)),
      );
    if (id === undefined) return run();
    const [oldest] = this.#replies.keys();
    if (oldest !== undefined && this.#replies.size > REMEMBERED_REPLIES) this.#replies.delete(oldest);
    const reply = this.#replies.getOrInsertComputed(id, run);
    if (!mayWait) return reply;
    const early = await withinTime(STILL_WAITING_MS, this.#ending.signal, (signal) => unlessAborted(reply, signal));
    return early ?? failure("still_waiting", "The computer has the call. Send it again to get its result.");
  }

  async #run(method: string, params: unknown): Promise<unknown> {
    if (method === "device.status") {
      if (Waits.safeParse(params).success)
        await withinTime(MAX_WAIT_MS, this.#ending.signal, (signal) => unlessAborted(this.#admitted.promise, signal));
      return { paired: this.isPaired };
    }
    if (method === "device.leave") return this.end("This device is unpaired.");
    if (!this.#guest) throw new XagentError("invalid_request", "Allow this device at the computer first.");
    return this.#guest(method, params);
  }

  #countAsOpen(closed: Promise<void>) {
    clearTimeout(this.#silence);
    this.#openCalls++;
    this.#setConnected(true);
    void closed.then(() => {
      if (--this.#openCalls === 0)
        this.#silence = setTimeout(() => this.#setConnected(false), BETWEEN_CALLS_MS).unref();
    });
  }

  #setConnected(connected: boolean) {
    if (connected === this.connected) return;
    this.connected = connected;
    this.onChange();
  }
}

/** Requests overtake each other, so counters need not arrive in order. One older than this many others is refused. */
const WINDOW = 256;

/** The computer's end of one key. It accepts each counter once. */
export class Channel {
  readonly #seen = new Set<number>();
  #floor = 0;

  constructor(readonly key: Uint8Array) {}

  accept(bytes: Uint8Array) {
    const frame = open(this.key, TO_COMPUTER, bytes);
    if (!frame || frame.counter <= this.#floor || this.#seen.has(frame.counter)) return undefined;
    const { counter, body } = frame;
    this.#seen.add(counter);
    if (this.#seen.size > WINDOW) {
      this.#floor = Math.min(...this.#seen);
      this.#seen.delete(this.#floor);
    }
    return { body, reply: (reply: DeviceReply) => seal(this.key, TO_PHONE, { counter, body: reply }) };
  }
}
