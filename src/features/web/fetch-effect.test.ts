import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { containsUrl } from "./fetch-effect.ts";

const path = fc.stringMatching(/^([a-z\d]{1,4}[/_=?&-]){0,3}[a-z\d]{1,4}(_\([a-z]\))?$/);
const FRAMES = [
  "@",
  "See @.",
  "(@),",
  "[text](@)and [more](https://b.test/)",
  "<@>",
  '"@"',
  "**@**",
  "@#part",
  "[@](@)",
];

test("a URL stands whole in prose and Markdown, and neither a longer nor a shorter one does", () => {
  const property = fc.property(path, fc.constantFrom(...FRAMES), (path, frame) => {
    const url = `https://a.test/${path}`;
    const stands = (typed) => containsUrl(frame.replaceAll("@", url), new URL(typed));
    const others = [`${url}x`, `${url}?x`, url.replace(/[a-z\d](_\(.\))?$/, ""), url.replace("a.test", "x.a.test")];
    expect([url, ...others].filter(stands)).toEqual([url]);
  });
  fc.assert(property, { seed: 17, numRuns: 500 });
});

test("only a person may leave the scheme out", () => {
  const url = new URL("https://a.test/docs");
  expect([true, false].map((isPerson) => containsUrl("read (a.test/docs).", url, isPerson))).toEqual([true, false]);
});
