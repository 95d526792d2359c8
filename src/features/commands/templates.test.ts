import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { fillTemplate } from "./templates.ts";

test.each([
  ["Fix $1 in $2.", "12 src/a.ts", "Fix 12 in src/a.ts."],
  ["[$1] [$2] [$3] [$4]", `"two words" 'and two' “more here”`, "[two words] [and two] [more here] []"],
  ["[$1] [$2] [$3]", "don't say it's", "[don't] [say] [it's]"],
  ["$ARGUMENTS[1], $ARGUMENTS[0]: $ARGUMENTS", `a "b c"`, `b c, a: a "b c"`],
  ["It costs $100 or $2.50, for $1.", "x", "It costs $100 or $2.50, for x."],
  ["awk '{print \\$1}' $HOME $ARGUMENTS_X", "", "awk '{print $1}' $HOME $ARGUMENTS_X"],
  ["Move $0 to $1.", "a b", "Move a to b."],
  ["$1 costs $0.50, says \\$0", "a b", "a costs $0.50, says $0"],
  ["Review it.", "only the tests", "Review it.\n\nonly the tests"],
])("%j with %j", (body, args, expected) => {
  expect(fillTemplate(body, args)).toBe(expected);
});

test("what the person typed is never expanded", async () => {
  const args = fc
    .array(fc.constantFrom("$1", "$ARGUMENTS", "$&", "\\", "$'", " ", '"', "\n", "a"))
    .map((all) => all.join(""));
  const property = fc.property(args, (typed) => fillTemplate("<$ARGUMENTS>", typed) === `<${typed}>`);
  await fc.assert(property, { seed: 8 });
});

test("a template that would outgrow a prompt is refused", () => {
  expect(() => fillTemplate("$1 ".repeat(50_000), "x".repeat(1_000_000))).toThrow("over 8000000 characters");
});
