import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parsePlan } from "./outcome.ts";

const PLAN = "<proposed_plan>\n# Add a `--json` flag\n## Goal\nDo it.\n</proposed_plan>";
const BLOCKED = "<plan_blocked>Which database?</plan_blocked>";

test.each([
  [PLAN, { outcome: "plan_ready", title: "Add a `--json` flag", body: "# Add a `--json` flag\n## Goal\nDo it." }],
  [`Here it is.\n${PLAN}\nDone.`, { outcome: "plan_ready" }],
  ["<proposed_plan># Port to C# ##\nSteps</proposed_plan>", { title: "Port to C#" }],
  ["<proposed_plan>\n```sh\n# a comment\n```\n# Real\n</proposed_plan>", { title: "Real" }],
  [BLOCKED, { outcome: "blocked", title: null, body: "Which database?" }],
])("%j", (reply, expected) => {
  expect(parsePlan(reply)).toMatchObject(expected);
});

test.each([
  "",
  "Should I use Postgres or SQLite?",
  "<proposed_plan>\n# Unclosed",
  "</proposed_plan>\n# Backwards\n<proposed_plan>",
  "<proposed_plan>\n## Goal\nNo title.\n</proposed_plan>",
  "<proposed_plan>\n#\nEmpty title.\n</proposed_plan>",
  "# Outside\n<proposed_plan>\nSteps.\n</proposed_plan>",
  "<proposed_plan>\n# Crossed\n</plan_blocked>",
  "<plan_blocked> \n</plan_blocked>",
  "<plan_clarification>Which?</plan_clarification>",
  `\`\`\`\n${PLAN}\n\`\`\``,
])("%j is invalid", (reply) => {
  expect(parsePlan(reply)).toEqual({ outcome: "invalid", title: null, body: null });
});

const tag = fc.constantFrom(
  ...["proposed_plan", "plan_blocked", "plan_clarification"].flatMap((name) => [`<${name}>`, `</${name}>`]),
);
const harmless = fc.oneof(
  fc.constantFrom("Some prose.", "a stray ` tick", "", "1 < 2 > 0"),
  tag.map((tag) => `See \`${tag}\` and \`\`a\`${tag}\`\`.`),
  fc.tuple(fc.constantFrom("```", "~~~", "  ```"), tag).map(([fence, tag]) => `${fence}xml\n${tag}\n# No\n${fence}`),
  tag.map((tag) => `\`\`\`\`md\n\`\`\`\n${tag}\n\`\`\`\n\`\`\`\``),
  tag.map((tag) => `- \`\`\`\n  ${tag}\n  \`\`\``),
);
const lines = fc.array(harmless, { maxLength: 4 });

test("tags in code, and line endings, change nothing; one more tag in prose spoils it", async () => {
  const ending = fc.constantFrom("\n", "\r\n", "\r");
  const property = fc.property(
    lines,
    lines,
    lines,
    ending,
    tag,
    fc.nat(),
    (before, inside, after, ending, extra, place) => {
      const pieces = [...before, "<proposed_plan>", ...inside, "# Title", "</proposed_plan>", ...after];
      const body = [...inside, "# Title"].join("\n").trim();
      expect(parsePlan(pieces.join("\n").replaceAll("\n", ending))).toEqual({
        outcome: "plan_ready",
        title: "Title",
        body,
      });
      expect(parsePlan(pieces.toSpliced(place % (pieces.length + 1), 0, extra).join("\n")).outcome).toBe("invalid");
      expect(parsePlan([...before, BLOCKED, ...after].join("\n")).outcome).toBe("blocked");
      expect(parsePlan([...pieces, BLOCKED].join("\n")).outcome).toBe("invalid");
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a reply of the largest size whose backticks never close is read in one pass", () => {
  const stairs = Array.from({ length: 2_800 }, (_, step) => "`".repeat(step + 1)).join(" ");
  expect(parsePlan(`so ${stairs} <plan_blocked>Why.</plan_blocked>`).outcome).toBe("blocked");
});
