import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { usableKey } from "./keys.ts";

test("what surrounds a pasted key never changes it", () => {
  const space = fc.string({ unit: fc.constantFrom(" ", "\t", "\r", "\n", "\ufeff", "\u00a0") });
  const quotes = fc.constantFrom(["", ""], ['"', '"'], ["'", "'"], ["“", "”"]);
  const property = fc.property(
    fc.stringMatching(/^sk[\w.+/=-]+$/),
    space,
    space,
    quotes,
    (key, before, after, [open, close]) => {
      expect(usableKey(`${before}${open}${key}${close}${after}`, "K")).toBe(key);
    },
  );
  return fc.assert(property, { seed: 1 });
});

test("any text is either fit for a header as it is, or refused without being repeated", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 3 }), (middle) => {
    let key;
    try {
      key = usableKey(`SECRET${middle}SECRET`, "K");
    } catch (error) {
      expect(error.code).toBe("invalid_config");
      expect(error.message).not.toContain("SECRET");
      return;
    }
    expect(new Headers({ key }).get("key")).toBe(`SECRET${middle}SECRET`);
  });
  return fc.assert(property, { seed: 1 });
});

test.each([
  ["OPENAI_API_KEY=sk-abc", "name of a variable"],
  ["s\0k\0", "not UTF-8"],
  ["x".repeat(8_001), "longer than 8000"],
  ['""', "is empty"],
])("bad key %# names its cause", (text, cause) => {
  expect(() => usableKey(text, "K")).toThrow(cause);
});
