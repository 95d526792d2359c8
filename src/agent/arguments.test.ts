import { expect, test } from "bun:test";
import * as z from "zod";
import { checkArguments } from "./arguments.ts";

const Item = z.object({ text: z.string(), done: z.boolean().default(false) });
const input = z
  .object({
    command: z.string().optional(),
    cwd: z.string().optional(),
    background: z.boolean().optional(),
    items: z.array(Item).max(9).default([]),
    one: Item.transform(({ text }) => text).nullish(),
    record: z.record(z.string(), z.unknown()).optional(),
    loose: z.looseObject({ inner: Item.optional() }).optional(),
  })
  .refine(() => true);
const check = (args) => checkArguments({ name: "tool", input }, args);

test.each([
  [{ workdir: "a" }, 'unknown argument "workdir" (did you mean cwd?); it takes command, cwd, background, items'],
  [
    { run_in_background: true, comand: "" },
    '"run_in_background" (did you mean background?), "comand" (did you mean command?)',
  ],
  [{ colour: 1 }, 'unknown argument "colour"; it takes'],
  [{ items: [{ text: "" }, { content: "" }] }, '"content" (did you mean text?) in items.1; it takes text, done'],
  [{ one: { text: "", x: 1 } }, '"x" in one'],
  [{ loose: { inner: { text: "", x: 1 } } }, '"x" in loose.inner'],
  [JSON.parse('{"__proto__":{},"constructor":{}}'), '"__proto__", "constructor"'],
])("%j is refused by name", (args, words) => {
  expect(() => check(args)).toThrow(words);
});

test("a null, and any key where the schema allows any, is no unknown argument", () => {
  const open = { record: { any: { thing: 1 } }, loose: { more: 1 } };
  expect(check({ ...open, workdir: null, cwd: null })).toEqual({ ...open, items: [] });
  expect(checkArguments({ name: "host", input: z.unknown() }, { any: 1 })).toEqual({ any: 1 });
});

test("the message stays short, however many and long the names are", () => {
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`${n}${"x".repeat(1000)}`, 1]));
  expect(() => check({ items: Array(1000).fill(many) })).toThrow(/^.{100,3500}$/);
});
