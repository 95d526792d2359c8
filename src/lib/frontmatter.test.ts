import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { readFrontmatter } from "./frontmatter.ts";

const KEYS = ["name", "description", "tools", "model"];
const read = (text) => readFrontmatter(text, (key) => KEYS.includes(key));
const valuesOf = (text) => Object.fromEntries(read(text).fields.map(({ key, value }) => [key, value]));
const block = (...lines) => `---\n${lines.join("\n")}\n---\nThe role.\n`;
const holds = (property) => fc.assert(property, { seed: 5, numRuns: 300 });

const word = fc.stringMatching(/^[a-z]{7,10}$/).filter((word) => !KEYS.includes(word));
const sentence = fc
  .array(fc.tuple(fc.constantFrom(" ", ": ", " #", ", ", ' "', " [", " & ", " *", " <b>", "\\n", " é"), word), {
    maxLength: 6,
  })
  .map((parts) => `Use${parts.flat().join("")}`);

test("any text that is quoted comes back exactly", () =>
  holds(
    fc.property(fc.string({ unit: "grapheme" }), fc.array(word), (model, tools) => {
      const text = block(`model: ${JSON.stringify(model)}`, `tools: ${JSON.stringify(tools)}`);
      expect(valuesOf(text)).toEqual({ model, tools });
    }),
  ));

test("what a YAML writer gives reads as YAML would read it", () =>
  holds(
    fc.property(sentence, fc.oneof(fc.array(word), fc.dictionary(word, fc.boolean())), (description, tools) => {
      expect(valuesOf(block(Bun.YAML.stringify({ description, tools }, null, 2)))).toEqual({ description, tools });
    }),
  ));

test("an unquoted description is kept whole, over any lines, and swallows no key", () =>
  holds(
    fc.property(fc.array(sentence, { minLength: 1 }), fc.constantFrom("", "  ", "\t"), (lines, indent) => {
      const text = block(`description: ${lines.join(`\n${indent}`)}`, "tools: Read");
      expect(valuesOf(text)).toEqual({ description: lines.join("\n"), tools: "Read" });
    }),
  ));

test("a BOM, line endings and stray white space change nothing", () => {
  const [lead, margin, ending] = [
    ["", "\ufeff", "\n", "\ufeff\n"],
    ["", "  ", "\t"],
    ["\n", "\r\n", "\r", " \n"],
  ];
  const choices = [lead, margin, ending].map((options) => fc.constantFrom(...options));
  return holds(
    fc.property(sentence, ...choices, (description, lead, margin, ending) => {
      const lines = ["---", `description: ${description}`, "tools:", "  - Read", "model: x # fast", "---", "Role"];
      const text = lead + lines.map((line) => margin + line + ending).join("");
      expect(valuesOf(text)).toEqual({ description, tools: ["Read"], model: "x" });
      expect(read(text).body).toBe("Role");
    }),
  );
});

test("among any lines, a known key at the margin is found or the file is refused", () => {
  const noise = fc.array(
    fc.oneof(
      fc.string(),
      fc.constantFrom("description: |", 'description: "a', "x: [", "  y: {", "- z", "user: hi", ""),
    ),
  );
  return holds(
    fc.property(noise, noise, (before, after) => {
      let keys: string[];
      try {
        keys = read(block(...before, "tools: Read", ...after)).fields.map(({ key }) => key);
      } catch (error) {
        return void expect(error.message).toMatch(/^Line \d+ is not/);
      }
      expect(keys).toContain("tools");
    }),
  );
});

test.each([
  ["description: >\n  One\n  two", "One two"],
  ["description: |\n  One\n  ---\n  tools: two", "One\n---\ntools: two"],
  ['description: "Says "hi" often"', 'Says "hi" often'],
  ["description: [Draft] reviews", "[Draft] reviews"],
  ["description:\n  One: two", "One: two"],
  ["description: One\nExamples:\nuser: hi\ninput: x", "One\nExamples:\nuser: hi\ninput: x"],
  ["description: One: two\ncategory: other", "One: two"],
])("the description in %j", (lines, description) => expect(valuesOf(block(lines)).description).toBe(description));

test("a repeated key keeps both values, with their lines", () => {
  expect(read(block("tools: a", "tools: b")).fields).toMatchObject([
    { line: 2, value: "a" },
    { line: 3, value: "b" },
  ]);
});

test("aliases and runaway nesting give no value", () => {
  expect(valuesOf(block("tools: [&a [x, x], [*a, *a]]")).tools).toBeUndefined();
  expect(valuesOf(block(`tools: ${"[".repeat(60_000)}`)).tools).toBeUndefined();
});

test.each([
  ["# Title", "no frontmatter"],
  ["---\ndescription: x\n", "not closed"],
  ["---\ntools: Read\n\nYou review, edit, write.\n\n---\n", "Line 4 is not"],
  [block("description: x", "tools Read"), "Line 3 is not"],
  [block(`description: ${"x".repeat(64_000)}`), "over 64000 characters"],
])("refusal %#", (text, message) => expect(() => read(text)).toThrow(message));
