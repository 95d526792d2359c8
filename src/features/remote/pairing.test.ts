/** The rules that depend on the clock. The rest are tested through the binary. */
import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import nacl from "tweetnacl";
import { Pairing } from "./pairing.ts";
import { agree, decodeKey, encodeKey, open, seal, TO_COMPUTER, TO_PHONE } from "./wire.ts";

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

let counter = 0;
const phone = nacl.box.keyPair();
const newPairing = () =>
  new Pairing(
    async () => {},
    () => {},
  );

function ask(pairing) {
  const key = decodeKey(pairing.linkKey);
  const body = { publicKey: encodeKey(phone.publicKey), label: "Phone" };
  return open(key, TO_PHONE, pairing.pair(seal(key, TO_COMPUTER, { counter: ++counter, body }))).body;
}

test("a request lapses after a minute, and the phone is told", async () => {
  const pairing = newPairing();
  const { key } = agree(decodeKey(ask(pairing).result.publicKey), phone.secretKey);
  const { requestId } = pairing.status().request;
  jest.advanceTimersByTime(59_000);
  const body = { method: "device.status", params: { wait: true } };
  const waiting = pairing.call(seal(key, TO_COMPUTER, { counter: 1, body }), Promise.resolve());
  expect(pairing.status().request.requestId).toBe(requestId);

  jest.advanceTimersByTime(1_000);
  expect(pairing.status().request).toBeNull();
  expect(() => pairing.confirm(requestId, true)).toThrow("lapsed");
  jest.advanceTimersByTime(1);
  expect(open(key, TO_PHONE, await waiting).body.ended).toContain("within a minute");
});

test("there are ten attempts a minute, and one that is repeated is the same request", () => {
  const pairing = newPairing();
  const replies = Array.from({ length: 11 }, () => ask(pairing));
  expect(replies.slice(0, 10)).toEqual(Array(10).fill({ result: { publicKey: replies[0].result.publicKey } }));
  expect(replies[10].error.code).toBe("too_many");
  jest.advanceTimersByTime(60_001);
  expect(ask(pairing).result).toBeDefined();
});
