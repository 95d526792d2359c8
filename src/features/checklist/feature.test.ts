import { expect, test } from "bun:test";
import { contextCheckpoint } from "../../agent/prompt/notes.ts";
import { checklistText } from "./feature.ts";

test("the context checkpoint is bounded, and keeps every item's mark", () => {
  const items = Array.from({ length: 50 }, (_, i) => ({ text: `${i} ${"x".repeat(490)}`, status: "pending" }));
  const text = contextCheckpoint(`START ${"y".repeat(100_000)} END`, checklistText(items, 1_000), 2_000);
  expect(text.length).toBeLessThan(2400);
  expect(text.match(/\[ \]/g)).toHaveLength(50);
  expect(text).toMatch(/START.*END/s);
});
