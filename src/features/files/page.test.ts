import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readTextPage } from "./page.ts";

const fileOf = (bytes) => ({
  stats: { size: BigInt(bytes.length) },
  readAt: (position, length) => bytes.subarray(position, position + length),
  readInto: (buffer, position) => bytes.subarray(position, position + buffer.length),
});
const page = (text, request, signal = new AbortController().signal) =>
  readTextPage(fileOf(Buffer.from(text)), { offset: 1, column: 1, limit: Infinity, maxChars: 600, ...request }, signal);

test("following each page's footer gives every character once, within the budget", async () => {
  const line = fc
    .tuple(fc.constantFrom("a", "é", "漢", "😀x"), fc.oneof(fc.nat(3), fc.nat(450)))
    .map(([unit, count]) => unit.repeat(count));
  const form = fc.record({
    bom: fc.constantFrom("", "\uFEFF"),
    ending: fc.constantFrom("\n", "\r\n"),
    isEnded: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { minLength: 1 }), form, async (lines, { bom, ending, isEnded }) => {
      const text = bom + lines.join(ending) + (isEnded || lines.at(-1) === "" ? ending : "");
      const got = [];
      for (let place = {}; place; ) {
        const result = await page(text, place);
        expect(result.length).toBeLessThanOrEqual(600);
        for (const [, number, part] of result.matchAll(/^(\d+)\t([^\n]*)/gm))
          got[number - 1] = (got[number - 1] ?? "") + part;
        const next = /Go on with offset=(\d+)(?: column=(\d+))?/.exec(result);
        place = next && { offset: Number(next[1]), column: Number(next[2] ?? 1) };
      }
      expect(got).toEqual(lines);
    }),
    { seed: 6, numRuns: 400 },
  );
});

test("a place is found beyond the first chunk of a scan", async () => {
  const text = `${"x\n".repeat(300_000)}${"y".repeat(600_000)}end\nlast`;
  expect(await page(text, { offset: 300_001, column: 600_001 })).toBe("300001\tend\n300002\tlast");
});

test("a place that does not exist says what does", async () => {
  expect(await page("", {})).toBe("[The file is empty.]");
  await expect(page("a\nb\n", { offset: 3 })).rejects.toThrow("the file has 2 lines");
  await expect(page("a\nb", { offset: 9 })).rejects.toThrow("the file has 2 lines");
  await expect(page("a\nb\n", { column: 3 })).rejects.toThrow("past the end of line 1");
});

test("a scan that would never end lets a timer stop it", async () => {
  const endless = { ...fileOf(Buffer.from("x")), readInto: (buffer) => buffer.fill("x") };
  const request = { offset: 2, column: 1, limit: 1, maxChars: 600 };
  await expect(readTextPage(endless, request, AbortSignal.timeout(1))).rejects.toThrow("timed out");
});
