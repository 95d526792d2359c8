import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { differ } from "../../lib/diff.ts";
import { MAX_PARTS, splitIntoParts } from "./parts.ts";

const line = fc.oneof(fc.constantFrom("a", "", "@@ -1 +9 @@", "diff --git a b", "é🙂".repeat(300)), fc.string());
const lines = fc.array(line, { maxLength: 30 });

test("parts fit their size, lose nothing, and number each line as the new file does", () => {
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const patch = differ.createPatch(`${before.join("\n")}\n`, `${after.join("\n")}\nend\n`);
      const file = { path: "f", status: "modified" as const, from: null, added: 0, removed: 0, patch };
      const { parts, rest } = splitIntoParts([file], 4_000);
      expect(rest).toEqual([]);
      for (const part of parts) expect(Buffer.byteLength(part)).toBeLessThanOrEqual(4_000);
      const whole = parts.join("").replaceAll('[The diff of "f" goes on.]\n', "");
      const numbered = [...whole.matchAll(/^(\d+) [ +](.*)$/gm)];
      const now = `${after.join("\n")}\nend`.split("\n");
      expect(numbered.length).toBeGreaterThan(0);
      for (const [, number, text] of numbered) expect(text).toBe(now[Number(number) - 1]);
      expect(whole.replace(/^(\d+| +) (?=[ +-])/gm, "").replace(/\s/g, "")).toBe(patch.replace(/\s/g, ""));
    }),
    { seed: 21, numRuns: 40 },
  );
});

test("a file that does not fit into the last part is left out whole, and a later one may still fit", () => {
  const file = (path: string, size: number) =>
    ({ path, status: "added", from: null, added: 1, removed: 0, patch: "x".repeat(size) }) as const;
  const files = [...Array.from({ length: MAX_PARTS + 1 }, (_, at) => file(`f${at}`, 900)), file("small", 10)];
  const { parts, rest } = splitIntoParts(files, 1_000);
  expect([parts.length, rest.map(({ path }) => path)]).toEqual([MAX_PARTS, [`f${MAX_PARTS}`]]);
});
