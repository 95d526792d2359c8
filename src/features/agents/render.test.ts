import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseProfile } from "./profiles/parse.ts";
import { renderProfile } from "./render.ts";

const FILE = { name: "copy", source: "home", path: "/copy.md" } as const;

const lines = fc.subarray([
  "tools: Read, Bash, Bash(git diff:*), WebFetch, deploy, all except Edit, Write",
  "disallowedTools: Edit, KillShell, mcp__db__*",
  "permission: { webfetch: deny }",
  "readonly: true",
  "plugins: []",
  "model: sonnet",
  "effort: low",
  "variant: web@2",
  "color: red",
]);

test("a copy reads back as the same profile", () =>
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), lines, (words, lines) => {
      const description = JSON.stringify(`Does: ${words}\n---\ntools: *`);
      const original = parseProfile(
        `---\ndescription: ${description}\n${lines.join("\n")}\n---\nRole\n\n---\nMore`,
        FILE,
      );
      expect({ ...parseProfile(renderProfile(original), FILE), warnings: [] }).toEqual({ ...original, warnings: [] });
    }),
    { seed: 5 },
  ));
