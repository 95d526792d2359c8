import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readLines } from "./messages.ts";

test("however the bytes are chunked, each line comes whole, or as its two edges", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\r", "\u2028"), minLength: 1, maxLength: 12 });
  await fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 50 }), fc.boolean(), async (lines, size, closed) => {
      const bytes = Buffer.from(lines.join("\n") + (closed && lines.length > 0 ? "\n" : ""));
      async function* chunks() {
        for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
      }
      const expected = lines.flatMap((line) =>
        Buffer.byteLength(line) > 16 ? [{ head: expect.any(String) }, { tail: line }] : line,
      );
      expect(await Array.fromAsync(readLines(chunks(), 16))).toEqual(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});
