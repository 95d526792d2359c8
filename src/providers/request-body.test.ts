import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { RequestBody, toJson } from "./request-body.ts";

const text = fc.string({ unit: fc.constantFrom("a", "é", "😀", '"', "\\", "ud83d", "\ud83d", "\ude00", "\n") });
const parse = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

test("whatever is appended, replaced or dropped, the bytes are those of encoding afresh", () => {
  const edit = fc.record({
    drop: fc.nat(3),
    add: fc.array(fc.record({ items: fc.array(text, { maxLength: 2 }) })),
    model: text,
  });
  return fc.assert(
    fc.property(fc.array(edit), fc.constantFrom([], [{ first: true }]), (edits, opening) => {
      const encode = ({ items }) => items.map((item) => ({ item: item.toWellFormed() }));
      const body = new RequestBody({ fields: { system: "s" }, list: "list", opening }, encode);
      let messages = [];
      for (const { drop, add, model } of edits) {
        messages = [...messages.slice(0, Math.max(0, messages.length - drop)), ...add];
        const list = [...opening, ...messages.flatMap(encode)];
        expect(parse(body.bytes(messages, { model }))).toEqual({ system: "s", list, model: model.toWellFormed() });
      }
    }),
    { seed: 1 },
  );
});

test("each message is encoded once", () => {
  let encoded = 0;
  const body = new RequestBody({ fields: {}, list: "list" }, () => [{ number: ++encoded }]);
  const messages = Array.from({ length: 100 }, () => ({}));
  for (let count = 1; count <= 100; count++) body.bytes(messages.slice(0, count), { model: "m" });
  expect(encoded).toBe(100);
});

test("a request past the limit is an overflow, and a shorter one can follow it", () => {
  const body = new RequestBody({ fields: {}, list: "list" }, (message) => [message]);
  const images = Array(33).fill({ data: "x".repeat(4 * 1024 * 1024) });
  expect(() => body.bytes(images, { model: "m" })).toThrow(expect.objectContaining({ code: "context_overflow" }));
  expect(parse(body.bytes([{ data: "x" }], { model: "m" }))).toEqual({ list: [{ data: "x" }], model: "m" });
});

test("JSON loses its lone surrogates and nothing else", () => {
  return fc.assert(
    fc.property(text, text, (key, value) => {
      expect(JSON.parse(toJson({ [key]: value }))).toEqual({ [key.toWellFormed()]: value.toWellFormed() });
    }),
    { seed: 1, numRuns: 500 },
  );
});
