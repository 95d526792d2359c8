/** Who may come in: the link, the one request that waits for the person, and the devices. */
import nacl from "tweetnacl";
import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { Channel, Device, failure } from "./device.ts";
import type { Guest } from "./guest.ts";
import { agree, type DeviceReply, decodeKey, ENCODED_KEY, encodeKey, type PairRequest } from "./wire.ts";

const MINUTE_MS = 60_000;
const MAX_DEVICES = 3;
const MAX_ATTEMPTS_PER_MINUTE = 10;
const MAX_FAILURES = 5;
const MAX_LABEL_CHARS = 40;

const Asking: z.ZodType<PairRequest> = z.strictObject({
  publicKey: z.string().regex(ENCODED_KEY),
  label: z.string().max(1_000).transform(printable),
});

function printable(label: string) {
  const words = label.replace(/[\p{C}\s]+/gu, " ").trim();
  return [...words].slice(0, MAX_LABEL_CHARS).join("") || "Unnamed device";
}

interface Waiting {
  device: Device;
  code: string;
  phoneKey: string;
  computerKey: string;
  lapse: Timer;
}

const newLink = () => new Channel(nacl.randomBytes(nacl.secretbox.keyLength));

export class Pairing {
  #link = newLink();
  #waiting: Waiting | undefined;
  /** The paired ones, the one that waits, and those that are being told that it is over. */
  readonly #devices = new Set<Device>();
  /** When the latest attempts were made. */
  #attempts: number[] = [];
  #failures = 0;
  #warning: string | null = null;

  constructor(
    private readonly guest: Guest,
    private readonly onChange: () => void,
  ) {}

  get linkKey() {
    return encodeKey(this.#link.key);
  }

  status() {
    const { device, code = "" } = this.#waiting ?? {};
    return {
      devices: this.#paired().map(({ deviceId, label, connected }) => ({ deviceId, label, connected })),
      request: device ? { requestId: device.deviceId, label: device.label, code } : null,
      warning: this.#warning,
    };
  }

  /** Answers a frame under the link's key. Undefined refuses it. */
  pair(bytes: Uint8Array): Uint8Array | undefined {
    const now = Date.now();
    this.#attempts = this.#attempts.filter((time) => time > now - MINUTE_MS);
    const isTooSoon = this.#attempts.length >= MAX_ATTEMPTS_PER_MINUTE;
    const request = this.#link.accept(bytes);
    if (isTooSoon) return request?.reply(failure("too_many", "There were too many attempts to pair. Wait a minute."));

    this.#attempts.push(now);
    const asking = Asking.safeParse(request?.body).data;
    if (request && asking) return request.reply(this.#consider(asking));
    this.#countFailure();
    return undefined;
  }

  /** Answers a frame under a device's key. No frame says whose it is, so each key is tried. */
  async call(bytes: Uint8Array, closed: Promise<void>): Promise<Uint8Array | undefined> {
    for (const device of this.#devices) {
      const request = device.channel.accept(bytes);
      if (request) return request.reply(await device.answer(request.body, closed));
    }
    return undefined;
  }

  confirm(requestId: string, allow: boolean) {
    if (this.#waiting?.device.deviceId !== requestId)
      throw new XagentError("not_found", "That request has lapsed or was answered. Ask again from the device.");
    if (!allow) return this.#turnAway("The request was denied at the computer.");
    this.#stopWaiting()?.admit(this.guest);
    this.#replaceLink(null);
  }

  rotate() {
    this.#stopWaiting()?.end("The link was replaced. Scan the new code.");
    this.#replaceLink(null);
  }

  unpair(deviceId: string) {
    const device = this.#paired().find((device) => device.deviceId === deviceId);
    if (!device) throw new XagentError("not_found", `There is no device ${deviceId}. remote.status lists them.`);
    device.end("This device was unpaired at the computer.");
  }

  /** Resolves when the connected devices have been told. */
  async close(reason: string) {
    this.#stopWaiting();
    this.#link = newLink();
    const devices = [...this.#devices];
    for (const device of devices) device.end(reason);
    await Promise.all(devices.map((device) => device.farewell()));
  }

  #paired = () => [...this.#devices].filter((device) => device.isPaired);

  #consider({ publicKey, label }: PairRequest): DeviceReply<{ publicKey: string }> {
    // A phone asks again if the reply was lost.
    if (this.#waiting?.phoneKey === publicKey) return { result: { publicKey: this.#waiting.computerKey } };
    if (this.#waiting) return failure("busy", "Another device is waiting to be allowed. Answer it at the computer.");
    if (this.#paired().length >= MAX_DEVICES)
      return failure("full", `${MAX_DEVICES} devices are paired already. Unpair one at the computer.`);

    // Made after the phone has chosen its own, so that no phone can choose its code.
    const own = nacl.box.keyPair();
    const { key, code } = agree(decodeKey(publicKey), own.secretKey);
    const device = new Device(label, key, () => this.#deviceChanged(device));
    const lapse = setTimeout(() => this.#turnAway("Nobody answered at the computer within a minute."), MINUTE_MS);
    this.#devices.add(device);
    this.#waiting = { device, code, phoneKey: publicKey, computerKey: encodeKey(own.publicKey), lapse };
    this.onChange();
    return { result: { publicKey: this.#waiting.computerKey } };
  }

  #deviceChanged(device: Device) {
    if (device.isOver) {
      if (device === this.#waiting?.device) this.#stopWaiting();
      void device.farewell().then(() => this.#devices.delete(device));
    }
    this.onChange();
  }

  #stopWaiting(): Device | undefined {
    const { device, lapse } = this.#waiting ?? {};
    clearTimeout(lapse);
    this.#waiting = undefined;
    return device;
  }

  #turnAway(reason: string) {
    this.#stopWaiting()?.end(reason);
    this.#countFailure();
  }

  #countFailure() {
    if (++this.#failures < MAX_FAILURES) return;
    this.#replaceLink(
      `The link was replaced after ${MAX_FAILURES} failed attempts to pair. Somebody else may be trying.`,
    );
  }

  #replaceLink(warning: string | null) {
    this.#link = newLink();
    this.#failures = 0;
    this.#warning = warning;
    this.onChange();
  }
}
