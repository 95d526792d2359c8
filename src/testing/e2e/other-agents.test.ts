import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { everything } from "../mcp/servers.ts";
import { call, say } from "../model-server/script.ts";
import { openTerminal, spawnTerminal } from "../terminal.ts";
import { useTools } from "../use-tools.ts";

const marks = (text) => (text.match(/(?<=MARK-)[\w-]+/g) ?? []).sort();
const described = (mark, body = "Do it.") => `---\ndescription: MARK-${mark}\n---\n${body}`;
const asWindows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
const found = async (app) =>
  JSON.parse((await app.cli(["doctor", "--json"])).stdout).checks.find(({ name }) => name === "files");

const SET_UP = {
  "../home/.claude/CLAUDE.md": "MARK-own @~/notes.md",
  "../home/notes.md": "MARK-own-import",
  "../home/.claude/rules/ts.md": "---\npaths: [*.ts]\n---\nMARK-own-rule",
  "../home/.claude/agents/team/researcher.md": described("own-agent"),
  "../home/.claude/commands/git/ship.md": described("own-command"),
  "../home/.codex/AGENTS.md": "MARK-overridden",
  "../home/.codex/AGENTS.override.md": "MARK-override",
  "../home/.codex/skills/group/b/SKILL.md": described("codex-skill"),
  "../home/.codex/agents/c.toml": asWindows(
    '# Mine\ndescription = "MARK-codex-agent"\ndeveloper_instructions = """\nLook.\n"""\nsandbox_mode = "read-only"\n',
  ),
  "../home/.codex/config.toml": asWindows(
    'developer_instructions = "MARK-developer"\n[mcp_servers.MARK-codex-server]\ncommand = "true"\n',
  ),
  "../home/.claude.json": JSON.stringify({ mcpServers: { "MARK-claude-server": { command: "true" } } }),
  "../CLAUDE.md": "MARK-above",
  "AGENTS.md": "MARK-agents",
  "CLAUDE.md": asWindows(
    "MARK-claude, see @docs/a.md.\n@AGENTS.md `@docs/no.md`\n<!-- MARK-comment\n@docs/no.md -->\n",
  ),
  "docs/a.md": "MARK-import @../CLAUDE.md",
  "docs/no.md": "MARK-not-imported",
  "CLAUDE.local.md": "MARK-agents",
  ".claude/CLAUDE.md": "MARK-dot",
  ".claude/rules/deep/all.MD": "MARK-rule",
  ".claude/rules/src.md": asWindows('---\nPaths:\n  - "src/**/*.{ts,tsx}" # code\n---\nMARK-src-rule'),
  ".claude/rules/py.md": "---\npaths: **/*.py\n---\nMARK-py-rule",
  ".claude/skills/bare/SKILL.md": "# MARK-bare-skill\nDo it.",
  "src/a.ts": "",
  "src/.claude/CLAUDE.md": "MARK-src",
  "src/.claude/skills/d/SKILL.md": described("src-skill"),
};

test("a set-up for both agents is sent once, a rule when its paths are touched, and nothing with otherAgents off", async () => {
  const script = [call("read", { path: "src/a.ts" }), say("ok"), say("ok"), say("ok")];
  await using app = await startApp({ files: SET_UP, script });
  expect((await app.run(["hi"])).of("notice")).toEqual([]);
  await app.run(["--continue", "more"]);
  app.configure({ otherAgents: false });
  await app.run(["hi"]);

  const [first, second, continued, off] = app.model.requests;
  expect(marks(first.raw)).toEqual(
    `above agents bare-skill claude claude-server codex-agent codex-server codex-skill developer dot import override own
    own-agent own-command own-import rule`.split(/\s+/),
  );
  expect(marks(second.newText).filter((mark) => /src|rule/.test(mark))).toEqual([
    "own-rule",
    "src",
    "src-rule",
    "src-skill",
  ]);
  expect(continued.newText).not.toContain("instructions:");
  expect(marks(off.raw)).toEqual(["agents"]);
});

test("a repository sends no hidden or outside file, and doctor says what was not read", async () => {
  await using app = await startApp({
    script: [say("ok"), say("ok")],
    files: {
      "../home/.ssh/key.md": "MARK-hidden",
      "../outside.md": "MARK-outside",
      ".env": "A=MARK-env",
      "CLAUDE.md": "MARK-claude @~/.ssh/key.md @../outside.md @link.md @.env @.git/config @gone.md @types/node",
      ".claude/commands/go.md": "Go. @~/.ssh/key.md @../outside.md @link.md @.env",
      ".claude/rules/open.md": "---\npaths: a\nMARK-rule",
      ".codex/config.toml": "[mcp_servers.x\n",
      "agents.md": "MARK-lower-case",
      ".claude/commands/cat.md": "!`cat ~/diary ../outside.md link.md; cat inside; git log --oneline | wc -l`",
      "../home/diary": "MARK-diary",
      inside: "MARK-inside\n",
    },
  });
  app.sh(
    "ln -s ../outside.md link.md; cd .claude; ln -s ../../../outside.md rules/link.md; ln -s ../../../outside.md commands/link.md; ln -s ../../.env commands/env.md",
  );
  const { of } = await app.run(["/go"]);
  expect(marks(app.model.requests[0].raw)).toEqual(["claude", "rule"]);
  expect(app.model.requests[0].raw).not.toContain("repositoryformatversion");
  expect(of("notice").filter(({ code }) => code === "not_attached")).toHaveLength(4);
  for (const name of ["/link", "/env"]) expect((await app.cli(["run", name])).stderr).toContain("may be private");
  await app.run(["/cat"]);
  expect(marks(app.model.requests[1].raw)).toEqual(["claude", "inside", "rule"]);
  expect(app.model.requests[1].newText).toMatch(/MARK-inside\n *1$/m);

  const { status, details } = await found(app);
  expect(status).toBe("warning");
  const reasons = [
    "hidden path",
    "outside the repository",
    "secrets",
    "@gone.md",
    "not closed",
    "not valid TOML",
    "rename it",
  ];
  for (const reason of reasons) expect(details.join("\n")).toContain(reason);
  expect(details.join("\n")).not.toContain("types/node");
});

test("their settings are hidden if they hold a key, and an error in them never quotes one", async () => {
  const server = '[mcp_servers.docs]\ncommand = "true"\nenabled = false\nargs = ["--api-key", "PRIVATE-1"]';
  await using app = await startApp({
    files: {
      "../home/.claude/settings.json": '{ "env": { "ANTHROPIC_AUTH_TOKEN": "PRIVATE-2" } }',
      "../home/.codex/config.toml": `developer_instructions = "MARK-developer"\n${server}`,
    },
  });
  const cat = [["bash", { command: "cat ~/.claude/settings.json ~/.codex/config.toml | rev" }]];
  expect((await useTools(app, cat, ["--auto"]))[0].text).not.toContain("ETAVIRP");
  expect(marks(app.model.requests[0].raw)).toEqual(["developer"]);

  app.write({
    "../home/.claude/settings.json": '{ "env": { "MAX_THINKING_TOKENS": "10000000" }, "model": "opus" }',
    "../home/.codex/config.toml": "[features]\nhooks = true\ntoken = PRIVATE_3",
  });
  expect((await useTools(app, cat, ["--auto"]))[0].text).toContain("supo");
  expect(JSON.stringify(await found(app))).not.toContain("PRIVATE");
});

test("files that import each other are read once, and a file that cannot hold a guard stops no run", async () => {
  const names = [..."abcdefgh"];
  const imports = names.map((name) => `@${name}.md`).join(" ");
  await using app = await startApp({
    script: [say("ok")],
    files: {
      ...Object.fromEntries(names.map((name) => [`${name}.md`, `MARK-${name} ${imports}`])),
      "CLAUDE.md": imports,
      ".claude/rules/last.md": "MARK-last",
      ".claude/settings.json/file": "",
      "../home/.claude/settings.json": Buffer.from('\ufeff{ "model": "opus" }', "utf16le"),
      "../home/.codex/config.toml": Buffer.from("# café", "latin1"),
    },
  });
  app.sh("ln -s /dev/zero .claude/settings.local.json; mkfifo ~/.codex/hooks.json");
  expect((await app.run(["hi"])).result.terminalCode).toBe("finished");
  expect(marks(app.model.requests[0].raw)).toEqual([...names, "last"]);

  app.write({ "../home/.claude/settings.json": Buffer.from('{ "permissions": { "deny": ["Bash"] } }', "utf16le") });
  expect((await app.run(["hi"])).result.terminalCode).toBe("invalid_request");
});

test("templates and skills get their arguments, their files and the output of their read-only commands", async () => {
  const body = 'Fix $ARGUMENTS. !`echo "out $((1+1)) $1"; touch made` @notes.md\n```sh\n!`echo never $((2+2))`\n```';
  await using app = await startApp({
    script: () => ({ text: "ok" }),
    files: {
      "../home/.claude/commands/git/fix.md": asWindows(body),
      "../home/.claude/commands/help.md": described("listed", "MARK-help"),
      "../home/.codex/prompts/pr.md": "---\narguments: [base]\n---\nOpen $TITLE on $base in $HOME",
      ".claude/skills/mend/SKILL.md": described("skill", body),
      "notes.md": "MARK-notes",
      "../home/.claude/commands/denied.md": "!`expr 40 + 2`",
      "../home/.claude/settings.json": '{ "permissions": { "deny": ["Bash(expr:*)"] } }',
    },
  });
  for (const name of ["/git:fix", "/mend"]) {
    await app.run(["--auto", `${name} '$(echo $((3+3)))' now`]);
    const { newText } = app.model.requests.at(-1);
    for (const part of ["Fix '$(echo $((3+3)))' now.", "out 2 $(echo $((3+3)))", "MARK-notes"])
      expect(newText).toContain(part);
    expect(newText).not.toContain("never 4");
  }
  expect(app.sh("git status --short")).toBe("");
  await app.run(['/pr main TITLE="A fix"']);
  await app.run(["/claude:help"]);
  expect(app.model.requests.slice(2).map(({ newText }) => newText.match(/Open .*|MARK-help$/m)[0])).toEqual([
    "Open A fix on main in $HOME",
    "MARK-help",
  ]);
  expect((await app.run(["/denied"])).of("notice")).toMatchObject([{ code: "not_attached" }]);
  expect(app.model.requests.at(-1).newText).not.toMatch(/^42$/m);

  const guard = { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ command: "true" }] }] } };
  for (const [settings, why] of [
    [guard, "Run it with a tool"],
    [{ disableSkillShellExecution: true }, "disableSkillShellExecution"],
  ]) {
    app.write({ "../home/.claude/settings.json": JSON.stringify(settings) });
    await app.run(["/denied"]);
    expect(app.model.requests.at(-1).newText).toContain(why);
    expect(app.model.requests.at(-1).newText).not.toMatch(/^42$/m);
  }
});

test("their settings decide what is sent, and doctor names the keys that mean nothing here", async () => {
  const skills = (folder, names) => names.map((name) => [`../home/${folder}/skills/${name}/SKILL.md`, described(name)]);
  await using app = await startApp({
    script: [say("ok")],
    files: {
      ...Object.fromEntries([...skills(".claude", ["on", "off", "typed"]), ...skills(".agents", ["kept", "a", "b"])]),
      "../home/.claude/CLAUDE.md": "MARK-own",
      ".claude/settings.json": JSON.stringify({
        claudeMdExcludes: ["**/CLAUDE.md", "**/rules/old/**"],
        skillOverrides: { off: "off", typed: "user-invocable-only" },
        permissions: { allow: [], deny: [] },
        outputStyle: "Learning",
      }),
      "CLAUDE.md": "MARK-excluded",
      ".claude/rules/old/a.md": "MARK-excluded",
      "TEAM.md": "MARK-fallback",
      "LAST.md": "MARK-second-fallback",
      "../home/.codex/agents/file.toml": 'developer_instructions = "Look."',
      "../home/.codex/config.toml": asWindows(`model = "a"
        project_doc_fallback_filenames = ["GONE.md", "TEAM.md", "LAST.md"]
        skills.config = [{ path = "~/.agents/skills/a/SKILL.md", enabled = false }, { name = "b", enabled = false }]
        [agents]
        max_threads = 2
        bare = { description = "MARK-bare-role" }
        full = { description = "MARK-role", config_file = "agents/file.toml" }`),
      ".codex/config.toml": 'agents.out = { description = "MARK-outside", config_file = "../../out.toml" }',
      "../out.toml": 'developer_instructions = "Look."',
    },
  });
  await app.run(["hi"]);
  expect(marks(app.model.requests[0].raw)).toEqual(["bare-role", "fallback", "kept", "on", "own", "role"]);
  const { details } = await found(app);
  expect(details.filter((line) => line.startsWith("Problem"))).toEqual([expect.stringContaining("outside the repo")]);
  expect(details).toEqual(
    expect.arrayContaining([
      ".claude/settings.json: ignores permissions.allow, outputStyle",
      "~/.codex/config.toml: ignores model, agents.max_threads",
      "CLAUDE.md: left out by claudeMdExcludes in .claude/settings.json",
      "~/.agents/skills/a: turned off in ~/.codex/config.toml",
    ]),
  );
});

test("plugins' agents and commands of one name all stay reachable, and a prompts folder holds no commands", async () => {
  const ids = ["kit@one", "kit@two"];
  const parts = ["agents/critic", "commands/go", "commands/a/up", "commands/b/up", "prompts/inner"];
  const files = ids.flatMap((id, at) => [
    [`../${id}/.claude-plugin/plugin.json`, '{ "name": "kit" }'],
    ...parts.map((part) => [`../${id}/${part}.md`, described(`${part.replaceAll("/", "-")}-${at}`, `Body ${at}.`)]),
  ]);
  await using app = await startApp({ script: [say("ok")], files: Object.fromEntries(files) });
  const byId = (value) => Object.fromEntries(ids.map((id) => [id, value(id)]));
  app.write({
    "../home/.claude/settings.json": JSON.stringify({ enabledPlugins: byId(() => true) }),
    "../home/.claude/plugins/installed_plugins.json": JSON.stringify({
      plugins: byId((id) => [{ installPath: `${app.scratch}/${id}` }]),
    }),
  });
  await app.run(["/kit-two:b:up"]);
  const [{ raw, newText }] = app.model.requests;
  expect(newText).toContain("Body 1.");
  const sent = parts.slice(0, -1).flatMap((part) => [0, 1].map((at) => `${part.replaceAll("/", "-")}-${at}`));
  expect(marks(raw)).toEqual(sent.sort());
  expect((await app.cli(["agents", "show", "kit-two:critic"])).stdout).toContain("Body 1.");
  expect((await app.cli(["run", "/kit:inner"])).stderr).toContain("/kit:inner");
});

test("the welcome says what was loaded, and counts the problems", async () => {
  await using app = await startApp({ files: { "CLAUDE.md": "@gone.md", "../home/.claude/commands/go.md": "Go." } });
  await using terminal = await openTerminal(app);
  await terminal.until(/Loaded 1 instruction file, 1 command\s+1 problem in your files: see \/doctor/);
});

test("the welcome says what waits for trust, until it is trusted", async () => {
  const hooks = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "true" }] }] };
  await using app = await startApp({ files: { ".claude/settings.json": JSON.stringify({ hooks }) } });
  await using terminal = spawnTerminal(app, { size: [60, 20] });
  await terminal.until(/^ +\.claude\/settings\.json\n.*Hook PreToolUse Bash/m);
  terminal.press("escape");
  await terminal.until("Off until trusted: 1 hook. See /trust");
  terminal.send("/trust");
  await terminal.until("enter trust");
  terminal.press("enter");
  await terminal.until("Type yes");
  terminal.send("yes");
  await terminal.until(/Bash +trusted/);
  terminal.press("escape");
  expect(await terminal.until("Loaded 1 hook")).not.toContain("Off until trusted");
});

test("servers come from the folders that the variables name, and wait for trust where a run could write them", async () => {
  await using app = await startApp({
    files: {
      "codex/config.toml":
        '[mcp_servers.inside]\nurl = "http://127.0.0.1:9/mcp"\nbearer_token_env_var = "TOKEN"\nrequired = true',
      "../home/.claude.json": JSON.stringify({ mcpServers: { unmoved: { command: "true" } } }),
    },
  });
  const server = { command: "true" };
  const here = { mcpServers: { local: server }, disabledMcpServers: ["off"] };
  const projects = { [app.repo]: here, "/other": { mcpServers: { other: server } } };
  const json = { cache: "x".repeat(5_000_000), mcpServers: { user: server, off: server }, projects };
  app.write({ "../claude/.claude.json": JSON.stringify(json) });
  const env = { CLAUDE_CONFIG_DIR: `${app.scratch}/claude`, CODEX_HOME: `${app.repo}/codex` };

  const { stdout } = await app.cli(["mcp", "list"], { env });
  expect(
    stdout
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(/ {2,}/, 3).join(", ")),
  ).toEqual([
    "user, home, not started",
    "off, home, disabled",
    "local, home, not started",
    "inside, project, untrusted",
  ]);
  const { servers } = JSON.parse((await app.cli(["mcp", "list", "--json"], { env })).stdout);
  expect(servers.at(-1).trust.content).toMatch(/Authorization: "Bearer \$\{TOKEN\}"/);
  expect((await app.cli(["mcp", "remove", "user"], { env })).stderr).toContain("only reads");
});

test("a server of Codex's runs, with only the tools that its entry leaves", async () => {
  const entry = { ...everything, enabled_tools: ["echo", "get-sum"], disabled_tools: ["echo"], tool_timeout_sec: 60 };
  const lines = Object.entries(entry).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  await using app = await startApp({
    files: { "../home/.codex/config.toml": `[mcp_servers.all]\n${lines.join("\n")}` },
  });
  const calls = ["get-sum", "echo", "get-env"].map((tool) => [
    "mcp_call",
    { server: "all", tool, arguments: { a: 2, b: 40, message: "" } },
  ]);
  const results = await useTools(app, calls, ["--allow", "mcp_call"]);
  expect(results.map(({ text }) => text.match(/42|no tool/)?.[0])).toEqual(["42", "no tool", "no tool"]);
});
