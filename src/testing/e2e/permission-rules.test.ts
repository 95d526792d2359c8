import { expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { useTools } from "../use-tools.ts";

const settings = (permissions) => JSON.stringify({ permissions });
const bash = (command, more = {}) => ["bash", { command, ...more }];
const outcomes = (results) => results.map(({ refused, isError }) => refused ?? (isError ? "failed" : "ran"));

test("rules on paths bind the file tools, searches and commands, with Full Permission too", async () => {
  await using app = await startApp({
    config: { sandbox: { reveal: ["app/.env"] } },
    files: {
      ".claude/settings.json": `\uFEFF{\r\n// Ours.\r\n"permissions": {"deny": ["read(.env*)", "Read(!.env.example)", "Read(!.env.mine)", "Edit(/gen/**)",], "allow": ["Read(.env)"]}}`,
      "../home/.claude/settings.json": settings({
        deny: ["Read(~/diary)", "Read(*.mine)"],
        ask: ["Edit(*.lock)", "Read(notes.txt)"],
      }),
      "../home/diary": "PRIVATE",
      "app/.env": "PRIVATE",
      ".env.mine": "PRIVATE",
      ".env.example": "example",
      "node_modules/a/.env": "package",
      "notes.txt": "PRIVATE",
      "gen/a.ts": "made",
      "a.lock": "locked",
    },
  });
  symlinkSync("app/.env", join(app.repo, "link"));
  const steps = [
    [["read", { path: "app/.env" }], "rule"],
    [["read", { path: "link" }], "rule"],
    [["write", { path: "new/.env", content: "" }], "rule"],
    [["grep", { pattern: "PRIV" }], "ran"],
    [bash("cat app/.env"), "failed"],
    [bash("cat ~/diary", { scope: "read" }), "failed"],
    [bash("mv app/.env open || cp link open || cat notes.txt"), "failed"],
    [bash("cat app/.env", { scope: "outside" }), "needs_person"],
    [["read", { path: "notes.txt" }], "needs_person"],
    [["write", { path: "gen/b.ts", content: "" }], "protected"],
    [bash("echo x > gen/a.ts || mv gen old || echo x > a.lock || rm .claude/settings.json"), "failed"],
    [["write", { path: "b.lock", content: "" }], "needs_person"],
    [["write", { path: ".claude/settings.json", content: "{}" }], "needs_person"],
    [bash("cat .env.mine || mv app node_modules/"), "failed"],
    [["read", { path: ".env.example" }], "ran"],
    [bash("cat gen/a.ts a.lock .env.example node_modules/a/.env > all"), "ran"],
  ];
  const results = await useTools(
    app,
    steps.map(([step]) => step),
    ["--full-permission"],
  );
  expect(outcomes(results)).toEqual(steps.map(([, outcome]) => outcome));
  expect(results[4].text).toContain("a deny rule covers");
  expect(JSON.stringify(app.model.requests)).not.toContain("PRIVATE");
  expect(app.read("all")).toBe("madelockedexamplepackage");
});

test("rules on commands and tools refuse or ask, and an allow rule opens nothing", async () => {
  await using app = await startApp({
    files: {
      ".claude/settings.local.json": settings({
        allow: ["Bash", "Edit"],
        deny: ["Bash(rm -rf *)", "WebFetch(domain:127.0.0.1)", "Reed(a)"],
        ask: ["Bash(rm *)"],
      }),
      "../home/.codex/rules/default.rules": `\uFEFF# Mine.\r\nprefix_rule(pattern=["git", ["push", "gc"]], decision="forbidden", justification="Ask Ann.")\r\n`,
      ".codex/rules/Team.RULES": 'prefix_rule(["ls"], "prompt")\nprefix_rule(pattern=["touch"])',
    },
  });
  const read = { scope: "read" };
  const steps = [
    bash("pwd && rm -rf a"),
    bash("rm a", read),
    bash("git gc"),
    bash("ls", read),
    bash("touch a"),
    bash("pwd", read),
  ];
  app.model.play([...[...steps, ["web_fetch", { url: app.model.url }]].map((step) => call(...step)), say("Done.")]);
  const run = await app.run(["Go."]);
  expect(run.outcomes.map(({ code, reason }) => [code, reason])).toEqual([
    ["rule", expect.stringContaining(`deny rule Bash(rm -rf *) in ${app.repo}/.claude/settings.local.json`)],
    ["needs_person", expect.stringContaining("ask rule Bash(rm *)")],
    ["rule", expect.stringContaining("Ask Ann.")],
    ["needs_person", expect.stringContaining("Team.RULES")],
    ["needs_person", expect.not.stringContaining("rule")],
    [undefined, undefined],
    ["rule", expect.stringContaining("WebFetch")],
  ]);
  expect(run.of("notice").map(({ text }) => text)).toContainEqual(expect.stringContaining('"Reed(a)" names no tool'));
});

test("git works just after a checkout of a denied file, and a worktree gets no copy that the rules miss", async () => {
  await using app = await startApp({
    files: {
      "../home/.claude/settings.json": settings({ deny: ["Read(.env*)", "Read(//**/repo/key)"] }),
      ".env.example": "PRIVATE",
      ".gitignore": "key\nopen",
      ".worktreeinclude": "key\nopen",
    },
  });
  app.write({ key: "PRIVATE", open: "public" });
  const steps = [bash("echo a > a && git add -A && git status --short"), bash("cat .env.example key open")];
  const [added, read] = await useTools(app, steps, ["--auto", "--worktree=fresh"]);
  expect(added.text.trim()).toBe("A  a");
  expect(read.text).toContain("public");
  expect(read.text).not.toContain("PRIVATE");
});

test("a subagent is held to the rules", async () => {
  const script = familyModel(
    [call("spawn_subagent", { title: "Look", brief: "BRIEF-A" }), call("wait_subagents", {}), say("Done.")],
    { "BRIEF-A": [call("bash", { command: "cat .env" }), call("bash", { command: "touch a" }), say("Looked.")] },
  );
  const files = { ".claude/settings.json": settings({ deny: ["Read(./.env)", "Bash(touch:*)"] }), ".env": "PRIVATE" };
  await using app = await startApp({ script, files });
  await app.run(["--full-permission", "Go"]);
  const sent = JSON.stringify(app.model.requests);
  expect(sent).toContain("Permission denied");
  expect(sent).toContain("deny rule Bash(touch:*)");
  expect(sent).not.toContain("PRIVATE");
  expect(existsSync(join(app.repo, "a"))).toBe(false);
});

test("no run starts without the rules of a broken file, unless other agents' files are turned off", async () => {
  const files = { ".claude/settings.json": '{\n"permissions": {"deny": ["Read(.env)" "Bash"]}}' };
  await using app = await startApp({ script: [say("Done.")], files });
  const { result } = await app.run(["Go."]);
  expect(result.terminalCode).toBe("invalid_request");
  expect(result.terminalReason).toMatch(/settings\.json: line 2 /);
  expect(app.model.requests).toEqual([]);
  app.configure({ otherAgents: false });
  expect((await app.run(["Go."])).result.terminalCode).toBe("finished");
});

test("both agents' hooks run, and a guard that waits for trust is named before the first change", async () => {
  const on = (matcher, command, more) => [{ matcher, hooks: [{ type: "command", command, ...more }] }];
  const refuse = (word) => `grep -q ${word} && { echo no ${word} >&2; exit 2; }; true`;
  const late = `echo '{"hookSpecificOutput": {"additionalContext": "LATE-NEWS"}}'`;
  const wake = "[ -e woke ] || { touch woke; echo WAKE-UP >&2; exit 2; }";
  await using app = await startApp({
    files: {
      "../home/.claude/settings.json": JSON.stringify({
        hooks: {
          PreToolUse: [...on("BASH", refuse("apple")), ...on("Shel", "true")],
          UserPromptSubmit: on("", late, { async: true }),
          Stop: on("", wake, { asyncRewake: true }),
        },
      }),
      "../home/.codex/config.toml": `\uFEFFmodel = "a" # Mine.\r\n[[hooks.PreToolUse]]\r\nmatcher = "^Bash$"\r\n[[hooks.PreToolUse.hooks]]\r\ntype = "command"\r\ncommand = '${refuse("pear")}'\r\n`,
      ".codex/hooks.json": JSON.stringify({ hooks: { PreToolUse: on("Bash", refuse("plum")) } }),
      ".claude/settings.json": JSON.stringify({ disableAllHooks: true }),
    },
  });
  const steps = ["apple", "pear", "plum"].map((word) => call("bash", { command: `echo ${word}` }));
  app.model.play([...steps, say("Done."), say("Awake.")]);
  const run = await app.run(["--auto", "Go."]);
  expect(run.outcomes.map(({ code }) => code)).toEqual(["hook", "hook", undefined]);
  const told = run
    .of("notice")
    .map(({ text }) => text)
    .join("\n");
  expect(told).toMatch(/hooks.json.*BASH.* read as Bash.*Shel fits no tool.*A guard is off until you trust it/s);
  expect(JSON.stringify(app.model.requests)).toContain("LATE-NEWS");
  expect(app.model.requests.at(-1).newText).toContain("WAKE-UP");

  await app.cli(["trust", "--yes"]);
  expect(outcomes(await useTools(app, [bash("echo plum")]))).toEqual(["hook"]);
});
