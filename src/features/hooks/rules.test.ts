import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { realPath } from "../../lib/paths.ts";
import { readAnswer } from "./answer.ts";
import { compileMatcher, ruleHolds } from "./match.ts";

const NAMES = ["Edit", "NotebookEdit", "Write", "mcp__db__drop"];

test.each([
  ["", NAMES],
  ["*", NAMES],
  ["Edit", ["Edit"]],
  ["EDIT", ["Edit"]],
  ["Edit | Write", ["Edit", "Write"]],
  ["Edit,Write", ["Edit", "Write"]],
  [".*Edit", ["Edit", "NotebookEdit"]],
  ["mcp__db__.*", ["mcp__db__drop"]],
])("the matcher %p", (matcher, matched) => {
  expect(NAMES.filter(compileMatcher(matcher))).toEqual(matched);
});

test.each([
  ["Bash(git push *)", { command: "cd a && X=1 git  push" }, true],
  ["Bash(git push:*)", { command: "git push origin" }, true],
  ["Bash(git push *)", { command: "git pull" }, false],
  ["Edit(*.ts)", { file_path: "/repo/src/a.ts" }, true],
  ["Edit(src/**)", { file_path: "/repo/docs/a.md" }, false],
  ["Edit(secrets/)", { file_path: "/repo/app/secrets/a" }, true],
  ["Edit(/src)", { file_path: "/repo/src/a.ts" }, true],
  ["Edit(/src)", { file_path: "/repo/app/src/a.ts" }, false],
  ["Edit(//etc/**)", { file_path: "/etc/hosts" }, true],
  ["Edit(//etc/**)", { file_path: "/repo/etc/hosts" }, false],
  ["Edit(~/.zshrc)", { file_path: realPath("~/.zshrc") }, true],
  ["mcp__db", {}, true],
  ["mcp__db__*", {}, true],
  ["mcp__d", {}, false],
  ["Read", { command: "ls" }, false],
  ["Bash(unclosed", { command: "ls" }, true],
])("if %p with %p", (rule, input, holds) => {
  expect(ruleHolds(rule, ["Bash", "Edit", "mcp__db__drop"], input, "/repo")).toBe(holds);
});

test("a denial with no reason gives its message as the reason", () => {
  const output = { systemMessage: "No rm.", hookSpecificOutput: { permissionDecision: "deny" } };
  expect(readAnswer(0, JSON.stringify(output), "").block).toBe("No rm.");
});

test("no output turns a non-zero exit, or a denial, into a pass", async () => {
  const passes = ({ code, stdout, stderr }) => {
    const { block, failure } = readAnswer(code, stdout, stderr);
    return !block && !failure;
  };
  expect(passes({ code: 0, stdout: '{"async": true}\n{}', stderr: "" })).toBe(true);
  const output = fc.oneof(fc.string(), fc.json());
  await fc.assert(
    fc.property(fc.integer({ min: 1, max: 255 }), output, output, fc.object(), (code, stdout, stderr, more) => {
      const denial = JSON.stringify({ ...more, hookSpecificOutput: { permissionDecision: "deny" } });
      expect(passes({ code, stdout, stderr })).toBe(false);
      expect(passes({ code: 0, stdout: denial, stderr })).toBe(false);
      expect(passes({ code: 0, stdout: denial.slice(0, -1), stderr })).toBe(false);
    }),
    { seed: 8 },
  );
});
