import { expect, test } from "bun:test";
import * as languages from "@speed-highlight/core/languages";
import * as fc from "fast-check";
import { languageOf, tokenize } from "./syntax.ts";

const PARTS = [..."\"'`\\/*#<>{}[]()$=:;.-@& \t\n", "a", "if", "1", "//", "<script>", "```", "🙂"];

test("an approval can show the pieces: in every language they join to the code", () => {
  const code = fc.array(fc.constantFrom(...PARTS), { maxLength: 60, size: "max" }).map((parts) => parts.join(""));
  const joinsUp = (text: string, language: string) =>
    tokenize(text, language)
      .map((piece) => piece.text)
      .join("") === text;
  fc.assert(fc.property(code, fc.constantFrom(...Object.keys(languages)), joinsUp), { numRuns: 5_000, seed: 1 });
});

test("a file's language is its extension, or else its name", () => {
  expect(["b/src/a.test.ts", "b/v1.2/Makefile", "Dockerfile"].map(languageOf)).toEqual([
    "ts",
    "Makefile",
    "Dockerfile",
  ]);
});
