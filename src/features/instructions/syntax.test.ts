import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { importsIn, parseRule, pathMatcher, withoutComments } from "./syntax.ts";

test.each([
  ["See @a.md, **@b.md** and @c.md#top.", ["a.md", "b.md", "c.md"]],
  ['@my\\ file.md @"other file.md" me@example.com', ["my file.md", "other file.md"]],
  ["`@a.md`\n~~~\n@b.md\n~~~\n<!-- @c.md -->\n@d.md\n```\n@e.md", ["d.md"]],
])("the imports of %j", (text, expected) => expect(importsIn(text)).toEqual(expected));

test("a comment stays in code, and when it is never closed", () => {
  for (const text of ["```\n<!-- a -->\n```", "<!-- a\nb"]) expect(withoutComments(text)).toBe(text);
});

test.each([
  ["src/**/*.{ts,tsx}, lib", ["src/a/b.tsx", "x/lib/c.py"], ["a.ts", "src/a.py"]],
  ["\n  - *.ts\n  - !*.test.ts", ["a.ts", "x/a.ts"], ["x/a.test.ts"]],
  ['["/docs/", "./a/*"]', ["docs/x/a.md", "a/b"], ["x/docs/a.md"]],
])("paths: %j", (paths, inside, outside) => {
  const matches = pathMatcher(parseRule(`---\npaths: ${paths}\n---\nRule`).patterns, "/repo");
  expect([...inside, ...outside].filter((path) => matches(`/repo/${path}`))).toEqual(inside);
});

test("nothing in a block of code is imported", () => {
  const code = fc.array(fc.constantFrom("@a.md", "\n", " ", "`", "<!--", "-->")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(code, (text) => importsIn(`~~~\n${text}\n~~~\n@b.md`).join() === "b.md"),
    { seed: 1 },
  );
});
