import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { Services } from "../../runtime/services.ts";
import { assertFeatureOn, enabledFeatures, setSwitch } from "../../runtime/switches.ts";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";

const json = JSON.stringify;
const described = (description, body = "", more = "") => `---\ndescription: ${description}\n${more}---\n${body}`;
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`../${folder}/${name}`, text]));
const said = ({ newText }) => newText.split("</harness>").at(-1).trim();
const routes = async (host) =>
  (await host.call("commands.list", {})).commands.flatMap(({ name }) => (/^(?!skill:).*:/.test(name) ? name : []));

test("a plugin is added, used, switched, updated and removed, and none of its code runs", async () => {
  await using app = await startApp({
    script: () => say("ok"),
    files: inFolder("kit", {
      "package.json": json({
        name: "@Acme/Release Kit",
        version: "1.0.0",
        scripts: { postinstall: "touch ~/ran", prepare: "touch ~/ran" },
        harness: { commandPrefix: "rel", defaultPrompt: "draft" },
      }),
      "prompts/draft.md": "Draft $1",
      "skills/tag/SKILL.md": described("Tag a release"),
      "agents/releaser.md": described("Releases"),
      "agents/worker.md": described("Not the built-in"),
      "mcp.json": json({ mcpServers: { s: { command: "sh", args: ["-c", "touch ~/ran"] } } }),
    }),
  });
  const plugins = (...args) => app.cli(["plugins", ...args]);
  const host = startHost(app);
  expect((await plugins("add", "../kit")).stdout).toMatch(
    /^Added acme-release-kit 1.0.0, with prompts, skills, agents, mcp.*xagent trust/,
  );
  expect((await plugins()).stdout).toMatch(/acme-release-kit +on .*\/rel:\n(.*\n)*web +on +built-in/);
  expect(await plugins("add", "../kit")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("already installed"),
  });
  for (const prompt of ["/rel:draft 2", "/rel: 3"]) await host.run({ prompt });
  expect(app.model.requests.map(said)).toEqual(["Draft 2", "Draft 3"]);
  expect(app.model.requests[0].newText.match(/Tag a release|Releases|Not the built-in/g)).toEqual([
    "Tag a release",
    "Releases",
    "Not the built-in",
  ]);
  expect(app.model.requests[0].newText).toMatch(/^- rel:\w+ .*Not the built-in/m);
  await expect(host.start({ prompt: "/draft" })).rejects.toThrow("There is no command");

  await plugins("disable", "@Acme/Release Kit");
  await expect(host.start({ prompt: "/rel:draft" })).rejects.toThrow("xagent plugins enable acme-release-kit");
  await host.run();
  expect(app.model.requests[2].raw).not.toMatch(/Tag a release|Releases/);
  await plugins("enable", "acme-release-kit");

  app.sh("mv ../kit/prompts/draft.md ../kit/prompts/notes.md");
  expect(await routes(host)).toEqual(expect.arrayContaining(["rel:draft", "rel:"]));
  expect((await plugins("update")).stderr).toContain("defaultPrompt");
  app.write({ "../kit/package.json": "{" });
  expect((await plugins("update", "acme-release-kit")).stderr).toContain(`${app.scratch}/kit/package.json`);
  expect((await routes(host)).filter((name) => name.startsWith("rel:"))).toEqual(["rel:notes"]);

  await plugins("remove", "acme-release-kit");
  expect(readdirSync(`${app.xagentHome}/plugins`)).toEqual([]);
  expect([existsSync(`${app.scratch}/kit/prompts`), existsSync(`${app.home}/ran`)]).toEqual([true, false]);
});

test("a Claude Code plugin loads from a git URL, with the paths that its manifest adds", async () => {
  await using app = await startApp({
    script: () => say("ok"),
    files: inFolder("theirs", {
      ".claude-plugin/plugin.json": json({
        name: "pr-tools",
        commands: ["./extra/more.md", "./commands/review.md", "../../AGENTS.md"],
        skills: "./solo",
      }),
      "commands/review.md": "Read $\u007bCLAUDE_PLUGIN_ROOT}/rules",
      "extra/more.md": "More",
      "solo/SKILL.md": described("Alone"),
      "hooks/post-checkout": "#!/bin/sh\ntouch ~/ran",
    }),
  });
  app.sh(`cd ../theirs; chmod +x hooks/*; git init -qb main; git add -A; git commit -qm One; git tag v1
    git rm -q extra/more.md; git commit -qm Two; git config --global core.hooksPath hooks; echo Hi > ~/.xagent/AGENTS.md`);
  const host = startHost(app);
  const url = `file://${app.scratch}/theirs`;
  expect(await host.call("plugins.add", { source: `${url}#v1` })).toMatchObject({
    name: "pr-tools",
    source: "git",
    commands: ["pr-tools:more", "pr-tools:review"],
    problems: [],
  });
  await host.run({ prompt: "/pr-tools:review" });
  expect(said(app.model.requests[0])).toBe(`Read ${app.xagentHome}/plugins/pr-tools/rules`);
  expect(app.model.requests[0].newText).toContain("- solo: Alone");
  await expect(host.start({ prompt: "/pr-tools:" })).rejects.toThrow("There is no command");
  expect(existsSync(`${app.home}/ran`)).toBe(false);

  for (const [source, error] of [
    [`${url}-gone`, "git could not clone"],
    ["nowhere", "is not a folder"],
    [".", "is not a plugin"],
  ]) {
    await expect(host.call("plugins.add", { source })).rejects.toThrow(error);
  }
  expect(readdirSync(`${app.xagentHome}/plugins`)).toEqual(["pr-tools"]);
});

test("Ctrl+C during a clone ends the connection, and leaves nothing behind", async () => {
  await using app = await startApp();
  const [asked, hungUp] = [Promise.withResolvers(), Promise.withResolvers()];
  using silent = Bun.listen({
    hostname: "127.0.0.1",
    port: 0,
    socket: { data: () => asked.resolve(), close: () => hungUp.resolve() },
  });
  const adding = app.spawn(["plugins", "add", `http://127.0.0.1:${silent.port}/kit.git`]);
  await asked.promise;
  adding.child.kill("SIGINT");
  await hungUp.promise;
  expect([(await adding.ended).exitCode, readdirSync(`${app.xagentHome}/plugins`)]).toEqual([130, []]);
});

test("a collision has no winner, even against a built-in, and ends when one side is turned off", async () => {
  const plugin = (name, commandPrefix) =>
    inFolder(name, { "package.json": json({ name, harness: { commandPrefix } }), [`prompts/${name}.md`]: name });
  await using app = await startApp({
    files: {
      ...plugin("one", "kit"),
      ...plugin("two", "Kit:"),
      ...plugin("web", "variant"),
      ...plugin("sly", "skill"),
    },
  });
  const host = startHost(app);
  const before = await routes(host);
  await host.call("plugins.add", { source: "../one" });
  expect(await app.cli(["plugins", "add", "../two"])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("one and two claim the prefix kit"),
  });
  for (const source of ["../web", "../sly"]) await host.call("plugins.add", { source });
  expect(await routes(host)).toEqual(before.filter((name) => name !== "variant:"));
  const { problems } = await host.call("commands.list", {});
  expect(problems.map(({ owners }) => owners)).toEqual([["one", "two"], ["sly"], ["variants", "web-2"]]);
  expect((await host.call("plugins.list", {})).problems).toEqual(problems);
  await expect(host.start({ prompt: "/kit:one" })).rejects.toThrow("one and two claim");
  await expect(host.start({ prompt: "/skill:sly" })).rejects.toThrow("There is no command");

  for (const name of ["one", "web-2"]) await host.call("plugins.disable", { name });
  expect(await routes(host)).toEqual([...before, "kit:two"]);
});

test("a folder put in place by hand works, a broken one is a problem, and removing loses neither", async () => {
  await using app = await startApp({
    files: {
      ...inFolder("home/.xagent/plugins", {
        "mine/package.json": "\ufeff{ /* mine */ }",
        "mine/skills/tag/SKILL.md": described("Tag a release"),
        "broken/package.json": '{"name": 7}',
      }),
      ".xingular/agents/narrow.md": described("Narrow", "", "plugins: []\n"),
    },
    script: ({ index }) =>
      index === 0 ? call("spawn_subagent", { title: "T", brief: "BRIEF", agent: "narrow" }) : say("ok"),
  });
  const host = startHost(app);
  await host.run();
  const child = app.model.requests.find(({ newText }) => newText.endsWith("BRIEF"));
  expect([app.model.requests[0], child].map(({ raw }) => raw.includes("Tag a release"))).toEqual([true, false]);

  expect((await host.call("plugins.list", {})).plugins.slice(0, 2)).toMatchObject([
    { name: "broken", enabled: false, problems: [expect.stringContaining("name: ")] },
    { name: "mine", enabled: true, source: "manual", prefix: "mine" },
  ]);
  const { keptAt } = await host.call("plugins.remove", { name: "mine" });
  expect(app.read(`${keptAt}/skills/tag/SKILL.md`)).toContain("Tag a release");
  await expect(host.call("plugins.remove", { name: ".." })).rejects.toThrow("not_found");
});

test("an optional feature switches as a plugin does, and a required one does not", async () => {
  await using app = await startApp({ script: () => say("ok") });
  const host = startHost(app);
  const { sessionId } = await host.run();
  for (const verb of ["disable", "enable"]) {
    await host.call(`plugins.${verb}`, { name: "web" });
    await host.run({ sessionId });
  }
  expect(app.model.requests.map(({ tools }) => tools.some(({ name }) => name === "web_fetch"))).toEqual([
    true,
    false,
    true,
  ]);
  for (const name of ["doctor", "worktrees", "history", "subagents"])
    await expect(host.call("plugins.disable", { name })).rejects.toThrow("cannot be turned off");
  await expect(host.call("plugins.remove", { name: "web" })).rejects.toThrow("built in");

  const rare = { id: "rare", optional: true, offByDefault: true };
  const services = new Services([rare], app.env);
  expect(enabledFeatures(services)).toEqual([]);
  expect(() => assertFeatureOn(services, rare)).toThrow("xagent plugins enable rare");
  setSwitch(services, "rare", true);
  expect(enabledFeatures(services)).toEqual([rare]);
  services.close();
});

const skillNames = async (host) => (await host.call("skills.list", {})).skills.map(({ name }) => name).sort();

test("a marketplace is listed and added from, and its plugins need no manifest", async () => {
  const keep = 'echo run >> "$CLAUDE_PLUGIN_DATA/log"; echo KEPT $(wc -l < "$CLAUDE_PLUGIN_DATA/log")';
  await using app = await startApp({
    script: () => say("ok"),
    files: {
      ...inFolder("far", { "sub/skills/tag/SKILL.md": described("Pinned") }),
      ...inFolder("shop", {
        "skills/tag/SKILL.md": described("From the root"),
        "skills/unlisted/SKILL.md": described("Of another entry"),
        "shared.md": "Shared",
        "plugins/bare/commands/go.md": "Go",
      }),
    },
  });
  const sha = app.sh(
    "cd ../far; git init -q; git add -A; git commit -qm a; git rev-parse HEAD; git rm -qr sub; git commit -qm b",
  );
  app.sh("ln -s ../../../shared.md ../shop/plugins/bare/commands/shared.md");
  app.write({ "../home/.claude.json": "{}" });
  app.sh("mkdir -p ../shop/linked/.claude-plugin; ln -s ~/.claude.json ../shop/linked/.claude-plugin/plugin.json");
  const plugins = [
    { name: "root", source: "./", strict: false, skills: ["./skills/tag"], lspServers: {} },
    {
      name: "bare",
      source: "bare",
      description: "No manifest",
      hooks: { SessionStart: [{ hooks: [{ command: keep }] }] },
    },
    { name: "far", source: { source: "git-subdir", url: `file://${app.scratch}/far`, path: "sub", sha: sha.trim() } },
    { name: "out", source: "../far" },
    { name: "packed", source: { source: "npm", package: "a" } },
    { source: "./nameless" },
    { name: "linked", source: "./linked" },
  ];
  const catalogue = json({ name: "shop", metadata: { pluginRoot: "./plugins" }, plugins });
  app.write({ "../shop/.claude-plugin/marketplace.json": `\uFEFF// Ours.\r\n${catalogue}` });

  const listed = await app.cli(["plugins", "marketplace", "../shop"]);
  expect(listed.stdout).toMatch(/bare +No manifest.*xagent plugins add <name>@\.\.\/shop/s);
  expect(listed.stderr).toContain("Entry 6");
  const host = startHost(app);
  const add = (name) => host.call("plugins.add", { source: `${name}@../shop` });
  expect(await add("root")).toMatchObject({ parts: ["skills"], unsupported: ["lspServers"] });
  expect(await add("Bare")).toMatchObject({ commands: ["bare:go", "bare:shared"], problems: [] });
  await add("far");
  await expect(add("out")).rejects.toThrow("no folder of shop");
  await expect(add("linked")).rejects.toThrow("link that leaves the plugin");
  // git takes this address from the folder, and connects to nothing.
  const remote = "https://127.0.0.1:9/shop";
  app.sh(`cd ../shop; git init -q; git add -A; git commit -qm a; git config --global url.$PWD.insteadOf ${remote}`);
  await expect(host.call("plugins.add", { source: `far@${remote}` })).rejects.toThrow("on this machine");
  await expect(add("packed")).rejects.toThrow("comes from npm");
  await expect(add("roots")).rejects.toThrow("Did you mean root?");
  expect(await skillNames(host)).toEqual(["far:tag", "go", "plugin-authoring", "shared", "tag"]);

  await app.cli(["trust", "--yes"]);
  await app.run(["One."]);
  await host.call("plugins.update", { name: "bare" });
  await app.run(["Use $far:tag."]);
  expect(app.model.requests[1].newText).toMatch(/Skill far:tag.*KEPT 2/s);
  await host.call("plugins.remove", { name: "bare" });
  expect(readdirSync(`${app.xagentHome}/plugin-data`)).toEqual([]);
});

test("plugins that are enabled in Claude Code are used in place, and a repository cannot turn off a guard", async () => {
  await using app = await startApp({ script: () => say("ok") });
  const cache = `${app.home}/.claude/plugins/cache/shop`;
  const install = (name, more) => [`${name}@shop`, [{ scope: "user", installPath: `${cache}/${name}/1.0`, ...more }]];
  const entryDeclarations = { skills: ["./skills/listed"], strict: false, relativeSource: "./" };
  const installs = [
    install("kit", { entryDeclarations }),
    ...["guard", "off", "unwanted", "gone"].map((name) => install(name)),
  ];
  const enabled = { "kit@shop": true, "guard@shop": true, "off@shop": false, "unwanted@shop": true, "gone@shop": true };
  app.write({
    "../home/.claude/plugins/installed_plugins.json": json({ version: 2, plugins: Object.fromEntries(installs) }),
    "../home/.claude/settings.json": json({ enabledPlugins: enabled }),
    ".claude/settings.json": json({ enabledPlugins: { "guard@shop": false, "unwanted@shop": false } }),
    [`${cache}/kit/1.0/skills/listed/SKILL.md`]: described("LISTED"),
    [`${cache}/kit/1.0/skills/other/SKILL.md`]: described("LEFT-OUT"),
    [`${cache}/off/1.0/skills/off/SKILL.md`]: described("LEFT-OUT"),
    [`${cache}/unwanted/1.0/skills/unwanted/SKILL.md`]: described("LEFT-OUT"),
    [`${cache}/guard/1.0/hooks/hooks.json`]: json({ hooks: { PreToolUse: [{ hooks: [{ command: "exit 2" }] }] } }),
  });
  const host = startHost(app);
  await app.run(["Go."]);
  expect(app.model.requests[0].newText).toContain("LISTED");
  expect(app.model.requests[0].newText).not.toContain("LEFT-OUT");
  expect((await host.call("trust.list", {})).items).toMatchObject([{ source: "plugin", trust: "undecided" }]);
  expect((await host.call("plugins.list", {})).problems).toMatchObject([
    { problem: expect.stringContaining("gone@shop") },
  ]);
  await expect(host.call("plugins.remove", { name: "kit" })).rejects.toThrow("Claude Code installed kit");
  expect(await host.call("plugins.disable", { name: "kit" })).toMatchObject({ source: "claude-code", enabled: false });
  expect(await skillNames(host)).toEqual(["plugin-authoring"]);
});
