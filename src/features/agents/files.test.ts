import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseProfile, renderProfile } from "./files.ts";

const FILE = { name: "reviewer", source: "project", path: "/reviewer.md" } as const;
const parse = (...lines) => parseProfile(`---\ndescription: Reviews: code\n${lines.join("\n")}\n---\nReview.`, FILE);
const holds = (property) => fc.assert(property, { seed: 5, numRuns: 500 });

const PARENT = ["read", "grep", "find", "edit", "write", "bash", "web_fetch", "mcp__db__drop"];
const usable = ({ tools, disallowedTools }) =>
  PARENT.filter((tool) => (tools ?? PARENT).includes(tool) && !disallowedTools.includes(tool));
const without = (...tools) => PARENT.filter((tool) => !tools.includes(tool));
const READ_ONLY = ["read", "grep", "find", "web_fetch"];

function usableOrNone(...lines) {
  try {
    return usable(parse(...lines));
  } catch (error) {
    // A TypeError would be a fault, not a refusal.
    expect(error.name).toBe("Error");
    return [];
  }
}

test("what is left out is the parent's", () => {
  expect(parse("model: inherit", "temperature: 0.2", "metadata:\n  tools: none")).toEqual({
    ...FILE,
    description: "Reviews: code",
    role: "Review.",
    color: "blue",
    tools: null,
    disallowedTools: [],
    plugins: null,
    variant: null,
    model: null,
    effort: null,
    warnings: [],
  });
});

test("settings are read, and one that cannot be used is a warning", () => {
  expect(parse("model: sonnet", "Color: Red", "effort: high", "variant: web@1.10", "plugins: web, wiki")).toMatchObject(
    {
      model: "sonnet",
      color: "red",
      effort: "high",
      variant: "web@1.10",
      plugins: ["web", "wiki"],
      warnings: [],
    },
  );
  const odd = parse("name: Other", "color: pink", "effort: 11");
  expect(odd).toMatchObject({ name: "reviewer", color: "blue", effort: null });
  expect(odd.warnings).toEqual(["Other", "pink", "11"].map((word) => expect.stringContaining(word)));
});

test("other agents' names become ours, and an unknown one stays", () => {
  expect(parse("tools: Read, Glob, LS, MultiEdit, Edit, Bash, WebSearch, TodoWrite, Task, deploy").tools).toEqual(
    "read find ls edit bash job web_search checklist_write spawn_subagent wait_subagents deploy".split(" "),
  );
});

test.each([
  ["disallowedTools: Browser", ["bash", "wiki", "mcp_search", "mcp_call", "computer_screenshot"]],
  ["disallowedTools: mcp, computer_screenshot", ["bash", "wiki", "browser"]],
  ["disallowedTools: ReadMcpResourceTool", ["bash", "wiki", "browser", "mcp_search", "computer_screenshot"]],
  ["disallowedTools: mcp__db__drop", ["bash", "wiki", "browser"]],
  ["tools: MCP, Browser", ["browser", "mcp_search", "mcp_call"]],
  ["tools: ReadMcpResourceTool, mcp__db__drop", []],
  ["readonly: true", []],
])("of the optional tools, %j leaves %j", (line, left) => {
  const { tools, disallowedTools } = parse(line);
  const parent = ["bash", "wiki", "browser", "mcp_search", "mcp_call", "computer_screenshot"];
  expect(parent.filter((tool) => (tools ?? parent).includes(tool) && !disallowedTools.includes(tool))).toEqual(left);
});

const UNDERSTOOD = [
  ["tools: *", PARENT],
  ["permissionMode: bypassPermissions", PARENT],
  ["readonly: false", PARENT],
  ["hooks:\n  post: echo: done", PARENT],
  ["tools:", []],
  ['tools: ""', []],
  ["tools: {}", []],
  ["tools: false", []],
  ["tools: Read Grep # Bash", ["read", "grep"]],
  ["tools:\n- Read\n- mcp__db__drop", ["read", "mcp__db__drop"]],
  ['tools: [\n"Read",\n]', ["read"]],
  ["  tools: Read", ["read"]],
  ["Allowed-Tools = Read", ["read"]],
  ["tools: Read, Bash(git diff:*)", ["read"]],
  ["tools: [Read, Bash(a, Write, b)]", ["read"]],
  ["tools: Bash(*)", ["bash"]],
  ["tools: all except Bash, Write", []],
  ['tools: ["*", "!Bash"]', []],
  ["tools: Read, Grep\ntools: Read, Bash", ["read"]],
  ["tools:\n  write: false\n  bash: false", without("write", "bash")],
  ["tools:\n\tread: true\n\tgrep: true", ["read", "grep"]],
  ["tools: { bash: true, edit: false }", ["read", "grep", "find", "bash"]],
  ['tools: { "*": false, grep: true }', ["grep"]],
  ["disallowedTools: Edit, NotebookEdit, SendMessage, CronCreate", without("edit", "write")],
  ["denied_tools: [Bash(rm:*)]", without("bash")],
  ["disallowedTools: Read(./.env)", without("read", "grep")],
  ["disallowedTools: mcp__db", without("mcp__db__drop")],
  ["disallowedTools: web*", without("web_fetch", "mcp__db__drop")],
  ["disallowedTools: run_anything", ["read", "grep", "find"]],
  ["disallowedTools: Raed", ["find"]],
  ["disallowedTools: *", []],
  ["permissionMode: plan", READ_ONLY],
  ["permissionMode: careful", READ_ONLY],
  ["sandbox_mode: read-only", READ_ONLY],
  ["readonly: true\ntools: Read, Bash", ["read"]],
  ["isolation: worktree", READ_ONLY],
  ["permission: { edit: deny }", without("edit", "write")],
  ['permission:\n  bash:\n    "*": allow\n    "git push": ask', without("bash")],
  ['permission: { bash: allow, "*": deny, read: allow }', ["read"]],
  ["permission: deny", []],
  ['permissions:\n  - action: shell\n    resource: "*"\n    effect: deny', without("bash")],
  ["hooks:\n  PreToolUse:\n    - matcher: Bash|Write", without("bash", "write")],
  ["hooks:\n  PreToolUse:\n    - hooks: []", []],
];
test.each(UNDERSTOOD)("%j leaves %j", (lines, tools) => expect(usable(parse(lines))).toEqual(tools));

const REFUSED = [
  ["tools: [Read, Grep", '"tools" on line 3'],
  ["tools: [1]", '"tools" on line 3'],
  ["tools:\n  bash: false\n  bash: true", "once"],
  ["tools: { bash: perhaps }", "true, false"],
  ["permission:\nedit: deny", '"permission" on line 3'],
  ["permissions: [read]", '"permissions" on line 3'],
  ["permission: { external_directory: deny }", "external_directory"],
  ["disallowedTools: anything that reads", "only tools"],
  ["plugins: { web: false }", '"plugins" on line 3'],
  ["readonly: mostly", "true or false"],
  ["allowedPaths: [docs]", "looks like a restriction"],
  ["unallowedTools: Bash", "looks like a restriction"],
  ["disable: true", "turned off"],
  ["---\nMore description.\ntools: Read", "comes after the ---"],
];
test.each(REFUSED)("%j is refused", (lines, message) => expect(() => parse(lines)).toThrow(message));

test("one more restriction, understood or not, never adds a tool", () => {
  const restriction = fc.constantFrom(...[...UNDERSTOOD, ...REFUSED].map(([lines]) => lines.trim()));
  return holds(
    fc.property(fc.array(restriction, { minLength: 2, maxLength: 4 }), (all) => {
      const together = usableOrNone(...all);
      for (const one of all) expect(usableOrNone(one)).toEqual(expect.arrayContaining(together));
    }),
  );
});

test("no slip of the keyboard in a restriction gives back what it took", () => {
  const restrictions = [
    ["tools: Read, Grep", "bash"],
    ["tools:\n  - Read", "bash"],
    ["allowed-tools: [Read]", "bash"],
    ["disallowedTools: Write, Bash", "bash"],
    ["disallowedTools: WebFetch", "web_fetch"],
    ["tools:\n  bash: false", "bash"],
    ["permission: { bash: deny }", "bash"],
    ["permissionMode: plan", "bash"],
    ["readonly: true", "bash"],
  ];
  // All but #, which makes a comment on purpose.
  const typed = ["", ..."ax:,-*!\"'[]{}( \t"];
  const lifted = [];
  for (const [lines, taken] of restrictions) {
    for (let at = 0; at < lines.length; at++) {
      const [before, after] = [lines.slice(0, at), lines.slice(at + 1)];
      const swapped = before + after.slice(0, 1) + lines[at] + after.slice(1);
      const slips = [swapped, ...typed.flatMap((key) => [before + key + after, before + key + lines.slice(at)])];
      lifted.push(...slips.filter((slip) => usableOrNone(slip).includes(taken)));
    }
  }
  expect(lifted).toEqual([]);
});

test("whatever a tools line holds, it allows only tools that it names", () =>
  holds(
    fc.property(fc.string(), fc.constantFrom("Read, ", "[Read, ", "\n  - Read\n  - "), (noise, lead) => {
      expect(["read"]).toEqual(expect.arrayContaining(usableOrNone(`tools: ${lead}${noise}`)));
    }),
  ));

const restrictionLines = fc.subarray([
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
    fc.property(fc.string({ unit: "grapheme" }), restrictionLines, (words, lines) => {
      const description = JSON.stringify(`Does: ${words}\n---\ntools: *`);
      const original = parseProfile(
        `---\ndescription: ${description}\n${lines.join("\n")}\n---\nRole\n\n---\nMore`,
        FILE,
      );
      expect({ ...parseProfile(renderProfile(original), FILE), warnings: [] }).toEqual({ ...original, warnings: [] });
    }),
    { seed: 5 },
  ));
