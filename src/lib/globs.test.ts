import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { coversAny, reachesInto, spellOut, whyUnenforceable } from "./globs.ts";

const joined = (names) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 4 }).map((all) => `/${all.join("/")}`);
const paths = joined(["a", "b", "ab", ".a", "a.b", "a+"]);
const globs = joined(["a", "*", "**", "?", "a*", "*.b", ".?", "{a,b}", "[a-b]b", "a+"]).filter(
  (glob) => !glob.endsWith("**"),
);
const andAbove = (path) =>
  path
    .split("/")
    .map((_, at, names) => names.slice(0, at + 1).join("/"))
    .slice(1);

test("a glob covers what Bun's matches, and all that is in there", () => {
  const agrees = (glob, path) => {
    const expected = andAbove(path).some((at) => new Bun.Glob(glob).match(at));
    expect(coversAny(spellOut(glob), path)).toBe(expected);
    // A search for what is revealed must enter each folder on the way.
    for (const folder of expected ? andAbove(path) : [])
      expect(spellOut(glob).some((one) => coversAny([one], folder) || reachesInto(one, folder))).toBe(true);
  };
  fc.assert(fc.property(globs, paths, agrees), { seed: 17, numRuns: 3_000 });
});

test("brackets also stand for themselves", () => {
  expect(coversAny(spellOut("/app/[id]/*.{pem,key}"), "/app/[id]/a.key")).toBe(true);
});

test.each([
  "",
  "!.env",
  "$HOME/x",
  "~bob/x",
  "**.pem",
  "a**/b",
  "*/../x",
  "*.{a,b",
  "[!a]",
  "@(a|b)",
  "\\*",
  "[a-z][a-z]",
])("%j is refused", (pattern) => expect(whyUnenforceable(pattern)).toBeString());
