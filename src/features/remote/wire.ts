/**
 * What the server and the page send each other. The page posts to /pair under the link's key, and from then on to
 * /call under its own. Every body is one frame:
 *
 *     nonce (24) | secretbox( direction (1) | counter (8) | JSON )
 *
 * It uses tweetnacl because a page served over plain HTTP has no WebCrypto.
 */
import nacl from "tweetnacl";
import type { Answer } from "../../protocol/decisions.ts";
import type { SessionEntry, Stop } from "../../protocol/records.ts";
import type { ConversationEvent } from "../../ui/conversation.ts";

export const TO_COMPUTER = 1;
export const TO_PHONE = 2;
type Direction = typeof TO_COMPUTER | typeof TO_PHONE;

interface Frame {
  /** A request's is never used again. A reply repeats it, and so answers that request only. */
  counter: number;
  body: unknown;
}

const { nonceLength, overheadLength } = nacl.secretbox;
const HEADER = 9;

function join(first: Uint8Array, second: Uint8Array) {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

export function seal(key: Uint8Array, direction: Direction, { counter, body }: Frame) {
  const header = new DataView(new ArrayBuffer(HEADER));
  header.setUint8(0, direction);
  header.setBigUint64(1, BigInt(counter));
  const nonce = nacl.randomBytes(nonceLength);
  const plain = join(new Uint8Array(header.buffer), new TextEncoder().encode(JSON.stringify(body)));
  return join(nonce, nacl.secretbox(plain, nonce, key));
}

/** Undefined for anything but a whole frame that was sealed with this key for this direction. */
export function open(key: Uint8Array, direction: Direction, bytes: Uint8Array): Frame | undefined {
  if (bytes.length < nonceLength + overheadLength + HEADER) return undefined;
  const plain = nacl.secretbox.open(bytes.subarray(nonceLength), bytes.subarray(0, nonceLength), key);
  if (plain?.[0] !== direction) return undefined;
  const counter = Number(new DataView(plain.buffer, plain.byteOffset).getBigUint64(1));
  // A larger one would be rounded, and its reply would carry another.
  if (!Number.isSafeInteger(counter)) return undefined;
  try {
    return { counter, body: JSON.parse(new TextDecoder().decode(plain.subarray(HEADER))) };
  } catch {
    return undefined;
  }
}

/** A device's own key, and the code that both screens show. The codes match only if both sides hold that same key. */
export function agree(theirPublicKey: Uint8Array, ownSecretKey: Uint8Array) {
  const key = nacl.box.before(theirPublicKey, ownSecretKey);
  const digest = nacl.hash(key);
  const code = new DataView(digest.buffer, digest.byteOffset).getUint32(0) % 1_000_000;
  return { key, code: String(code).padStart(6, "0") };
}

/** Base64url. Phones a few years old lack `Uint8Array.toBase64`. */
export const encodeKey = (key: Uint8Array) =>
  btoa(String.fromCharCode(...key))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

export const decodeKey = (text: string) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));

export const ENCODED_KEY = /^[\w-]{43}$/;

export const MAX_BODY_BYTES = 1_000_000;

export interface PairRequest {
  publicKey: string;
  label: string;
}

/** A guest's methods, and two about the pairing itself. */
export interface DeviceMethods extends GuestMethods {
  /** With `wait`, it gives the person at the computer a while to answer. */
  "device.status": { params: { wait: boolean }; result: { paired: boolean } };
  "device.leave": { params: object; result: never };
}

export interface DeviceCall<Name extends keyof DeviceMethods = keyof DeviceMethods> {
  method: Name;
  params: DeviceMethods[Name]["params"];
  /** A call that is sent again with the same id is not run again, and gets the same reply. */
  id?: string;
  /** With an id. A call that takes over a second gets the error `still_waiting`, and goes on at the computer. */
  mayWait?: boolean;
}

export type DeviceReply<Result = unknown> =
  | { result: Result }
  | { error: { code: string; message: string } }
  /** The key is void, and this is why. */
  | { ended: string };

type OfRun = { runId: string };

/** The methods as a paired device sees them: of one session, and without its settings. guest.ts enforces this. */
export interface GuestMethods {
  "sessions.get": {
    params: { before?: number; limit: number };
    result: { title: string; entries: SessionEntry[]; stops: Stop[]; earlier: number | null };
  };
  "sessions.events": {
    params: { after?: number; branchMoves?: number; wait: boolean; limit: number };
    result: { events: ConversationEvent[]; cursor: number; branchMoves: number };
  };
  "sessions.send": { params: { prompt: string; plan?: boolean }; result: OfRun & { steered: boolean } };
  "runs.interrupt": { params: OfRun; result: OfRun };
  "plans.implement": { params: OfRun & { permission?: "auto" }; result: OfRun };
  "decisions.answer": { params: Answer & { decisionId: string }; result: { outcome: string } };
}
