import assert from "node:assert/strict";
import nacl from "tweetnacl";
import { Channel } from "../../../features/remote/device.ts";
import { MAX_BODY_BYTES, open, TO_COMPUTER, TO_PHONE } from "../../../features/remote/wire.ts";
import { attempt, diceFor, inflate, mutate, pick } from "./mutate.ts";

const KEY = new Uint8Array(32).fill(7);
const BODIES = [
  '{"method":"device.status","params":{"wait":true},"id":"a1"}',
  '{"publicKey":"AAAA","label":"é"}',
  "[0]",
];
const WORDS = [...'{}[]":, 0', "null"];

function parsed(json: Buffer): { body: unknown } | undefined {
  try {
    return { body: JSON.parse(new TextDecoder().decode(json)) };
  } catch {
    return undefined;
  }
}

/** Damages a frame inside its seal, as a faulty page would, and outside it, as the network might. */
export async function fuzzFrame(seed: number) {
  const dice = diceFor(seed);
  const text = dice(2) ? pick(dice, BODIES) : mutate(dice, BODIES, WORDS);
  const json = Buffer.from(seed % 500 === 0 ? inflate(dice, text, WORDS, MAX_BODY_BYTES / 4) : text);
  const direction = pick(dice, [TO_COMPUTER, TO_COMPUTER, TO_COMPUTER, TO_PHONE, 0]);
  const counter = pick(dice, [0n, 1n, BigInt(dice(2 ** 32)), 2n ** 53n - 1n, 2n ** 53n, 2n ** 64n - 1n]);
  const whole = Buffer.concat([Buffer.alloc(9, direction), json]);
  whole.writeBigUInt64BE(counter, 1);
  const plain = dice(10) ? whole : whole.subarray(0, dice(10));
  const nonce = Uint8Array.from({ length: 24 }, () => dice(256));
  const sealed = Buffer.concat([nonce, nacl.secretbox(plain, nonce, KEY)]);

  const channel = new Channel(KEY);
  const at = dice(sealed.length);
  const flipped = sealed.map((byte, place) => (place === at ? byte ^ (1 << dice(8)) : byte));
  const altered = pick(dice, [flipped, sealed.subarray(0, at), Buffer.concat([sealed, Buffer.alloc(1)])]);
  assert.equal(
    attempt(() => channel.accept(altered)),
    undefined,
    "an altered frame was taken",
  );

  const isSound = plain === whole && direction === TO_COMPUTER && counter > 0n && counter < 2n ** 53n && parsed(json);
  const request = attempt(() => channel.accept(sealed));
  assert.equal(request !== undefined, !!isSound, `a frame with the counter ${counter} was misjudged`);
  if (!request) return ["refused"];
  assert.deepEqual(request.body, parsed(json)?.body);
  assert.equal(channel.accept(sealed), undefined, "a frame was taken twice");
  assert.deepEqual(open(KEY, TO_PHONE, request.reply({ result: 1 })), {
    counter: Number(counter),
    body: { result: 1 },
  });
  return ["opened"];
}
