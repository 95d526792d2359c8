import { expect, test } from "bun:test";
import * as fc from "fast-check";
import nacl from "tweetnacl";
import { Channel } from "./device.ts";
import { agree, decodeKey, ENCODED_KEY, encodeKey, open, seal, TO_COMPUTER, TO_PHONE } from "./wire.ts";

const SEEDED = { seed: 7, numRuns: 200 };
const key = fc.uint8Array({ minLength: 32, maxLength: 32 });
const direction = fc.constantFrom(TO_COMPUTER, TO_PHONE);
const frame = fc.record({
  counter: fc.maxSafeNat(),
  body: fc.json({ stringUnit: "binary" }).map((json) => JSON.parse(json)),
});

test("a frame opens only with its key and in its direction, and never looks the same twice", async () => {
  await fc.assert(
    fc.property(key, key, direction, frame, (own, other, way, sent) => {
      fc.pre(!Bun.deepEquals(own, other));
      const bytes = seal(own, way, sent);
      expect(open(own, way, bytes)).toEqual(sent);
      expect(open(other, way, bytes)).toBeUndefined();
      expect(open(own, way === TO_PHONE ? TO_COMPUTER : TO_PHONE, bytes)).toBeUndefined();
      expect(seal(own, way, sent).subarray(0, 24)).not.toEqual(bytes.subarray(0, 24));
    }),
    SEEDED,
  );
});

test("a frame with a bit changed, cut short or added to is refused, as is noise", async () => {
  await fc.assert(
    fc.property(key, frame, fc.nat(), fc.uint8Array({ minLength: 1, size: "medium" }), (own, sent, place, noise) => {
      const bytes = seal(own, TO_COMPUTER, sent);
      const at = place % bytes.length;
      const flipped = bytes.with(at, bytes[at] ^ (1 << (place % 8)));
      for (const bad of [flipped, bytes.subarray(0, at), Uint8Array.of(...bytes, ...noise), noise])
        expect(open(own, TO_COMPUTER, bad)).toBeUndefined();
    }),
    SEEDED,
  );
});

test("a channel takes requests that overtake each other, and none twice however long ago it was", async () => {
  await fc.assert(
    fc.property(key, fc.array(fc.nat(200), { minLength: 300, maxLength: 600 }), (own, delays) => {
      const channel = new Channel(own);
      const arrivals = delays.map((delay, index) => ({ counter: index + 1, at: index + delay }));
      const frames = arrivals
        .sort((a, b) => a.at - b.at)
        .map(({ counter }) => seal(own, TO_COMPUTER, { counter, body: null }));
      expect(frames.filter((bytes) => !channel.accept(bytes) || channel.accept(bytes))).toEqual([]);
      expect(frames.filter((bytes) => channel.accept(bytes))).toEqual([]);
    }),
    { ...SEEDED, numRuns: 5 },
  );
});

test("a reply carries its request's counter, and cannot be passed off as a request", () => {
  const channel = new Channel(nacl.randomBytes(32));
  const reply = channel.accept(seal(channel.key, TO_COMPUTER, { counter: 9, body: {} })).reply({ result: 1 });
  expect(open(channel.key, TO_PHONE, reply)).toEqual({ counter: 9, body: { result: 1 } });
  expect(new Channel(channel.key).accept(reply)).toBeUndefined();
});

test("both sides agree on a key and a code, and a third party on neither", () => {
  const [phone, computer, third] = [1, 2, 3].map((fill) =>
    nacl.box.keyPair.fromSecretKey(new Uint8Array(32).fill(fill)),
  );
  const agreed = agree(computer.publicKey, phone.secretKey);
  expect(agree(phone.publicKey, computer.secretKey)).toEqual(agreed);
  expect(agreed.code).toMatch(/^\d{6}$/);
  const other = agree(computer.publicKey, third.secretKey);
  expect([other.code === agreed.code, Bun.deepEquals(other.key, agreed.key)]).toEqual([false, false]);
});

test("a key is written as base64url", async () => {
  await fc.assert(
    fc.property(key, (bytes) => {
      const text = encodeKey(bytes);
      expect(text).toBe(Buffer.from(bytes).toString("base64url"));
      expect([ENCODED_KEY.test(text), decodeKey(text)]).toEqual([true, bytes]);
    }),
    SEEDED,
  );
});
