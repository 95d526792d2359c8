import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { ThinkTags } from "./think-tags.ts";

test("however a reply is cut into pieces, only a tag that opens it marks reasoning", () => {
  const whole = fc.string({ unit: fc.constantFrom("<think>", "</think>", "<", "</", "<th", "a", " ", "\n") });
  return fc.assert(
    fc.property(
      fc.constantFrom("", "<think>", "\n<think>"),
      whole,
      fc.integer({ min: 1, max: 12 }),
      (start, rest, size) => {
        const reply = start + rest;
        const seen = { text: "", reasoning: "" };
        const tags = new ThinkTags((kind, text) => {
          seen[kind] += text;
        });
        for (let at = 0; at < reply.length; at += size) tags.push(reply.slice(at, at + size));
        tags.end();

        const [, reasoning = "", text = reply] = /^\s*<think>(.*?)(?:<\/think>\s*|$)(.*)$/s.exec(reply) ?? [];
        expect(seen).toEqual({ reasoning, text });
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});
