import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Redactor } from "../../lib/redaction/redactor.ts";
import { Output } from "./output.ts";

const CREDENTIALS = ["KEY-KEY-KEY", "KEY-OTHER-SECRET"];

function capture() {
  const redactor = new Redactor();
  redactor.learn(CREDENTIALS);
  const saved = { text: "" };
  const append = (text) => {
    saved.text += text;
  };
  const output = new Output(redactor, { open: () => ({ path: "saved", append, howToRead: () => "", close() {} }) });
  return { output, saved, redactor };
}

test("however output is split, it is masked whole, saved whole, and cut between characters", () => {
  const texts = fc
    .array(fc.constantFrom(...CREDENTIALS, "KEY-", "😀", "\n", "x"), { maxLength: 60 })
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), fc.integer({ min: 10, max: 300 }), (text, size, maxChars) => {
      const { output, saved, redactor } = capture();
      const characters = [...text];
      while (characters.length > 0) output.push(characters.splice(0, size).join(""));
      const [taken, whole] = [output.take(maxChars, true).text, redactor.maskOwn(text)];
      if (whole.length <= maxChars) return void expect(taken).toBe(whole);
      const [, start, cut, end] = /^(.*)\n\[… (\d+) characters cut\. {2}…\]\n(.*)$/s.exec(taken);
      expect([whole.startsWith(start), whole.endsWith(end), taken.isWellFormed()]).toEqual([true, true, true]);
      expect(start.length + end.length).toBeLessThanOrEqual(maxChars);
      expect(start.length + Number(cut) + end.length).toBe(whole.length);
      expect(saved.text).toBe(whole);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a job's output holds back only what could become a credential", () => {
  const { output } = capture();
  output.push("ready KEY-OT");
  expect(output.take(100, false).text).toBe("ready ");
  output.push("HER-SECRET on 3000");
  expect(output.take(100, false).text).toBe("[redacted] on 3000");
});
