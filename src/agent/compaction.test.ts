import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { firstKept } from "./compaction.ts";
import { entryTokens } from "./prompt/window.ts";

const text = fc.nat(2000).map((length) => "x".repeat(length));
const request = text.map((text) => [{ kind: "request", parts: [{ type: "text", text }] }]);
const step = fc
  .array(text, { maxLength: 4 })
  .map((outputs) => [
    { kind: "reply", blocks: outputs.map((_, i) => ({ type: "call", callId: `${i}`, tool: "read", json: "{}" })) },
    ...outputs.map((text) => ({ kind: "result", text, images: [] })),
  ]);
const history = fc.array(fc.oneof(request, step), { maxLength: 20 }).map((turns) => turns.flat());

test("what is kept begins at a turn, and fits unless it is a request that has had no reply", async () => {
  await fc.assert(
    fc.property(history, fc.nat(3000), (entries, budget) => {
      const kept = entries.slice(firstKept(entries, { keptTokens: budget, unseenTokens: 0 }));
      expect(kept[0]?.kind).not.toBe("result");
      const tokens = kept.reduce((sum, entry) => sum + entryTokens(entry), 0);
      if (entries.at(-1)?.kind === "request") expect(kept.at(-1)).toBe(entries.at(-1));
      if (tokens > budget) expect(kept.map(({ kind }) => kind)).toEqual(["request"]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("results that the model has not seen are kept with their calls, if they fit at all", async () => {
  await fc.assert(
    fc.property(history, step, (earlier, last) => {
      fc.pre(last.length > 1);
      const entries = [...earlier, ...last];
      expect(entries.slice(firstKept(entries, { keptTokens: 0, unseenTokens: 5000 }))).toEqual(last);
    }),
    { seed: 1 },
  );
});
