import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { cutEnd, cutMiddle } from "./text.ts";

test("a cut fits its budget, is marked, and splits no character", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "😀", "é", "\n"), maxLength: 300, size: "max" });
  await fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 300 }), (text, chars) => {
      for (const cut of [cutEnd(text, chars), cutMiddle(text, chars)]) {
        expect(cut.length).toBeLessThanOrEqual(chars);
        expect(cut.isWellFormed()).toBe(true);
        expect(text.length <= chars ? cut === text : cut.includes("…")).toBe(true);
      }
    }),
    { seed: 1 },
  );
});
