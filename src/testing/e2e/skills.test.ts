import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { useTools } from "../use-tools.ts";

const skill = (description, body = "", more = "") => `---\ndescription: ${description}\n${more}---\n${body}\n`;
const section = (text, id) => new RegExp(`<harness section="${id}">\\n(.*?)\\n</harness>`, "s").exec(text)?.[1];
const required = ({ newText }) => section(newText, "required-skills");

const TWO = {
  ".xingular/skills/review/SKILL.md": skill("Review code", "BODY-review", "allowed-tools: Bash, Write\n"),
  ".claude/skills/home/SKILL.md": skill("Go home", "BODY-home", "disable-model-invocation: true\n"),
};

test("of eight sources and the built-in, the later wins", async () => {
  const sources = [
    "../home/.xagent/plugins/kit",
    "../home/.claude",
    "../home/.agents",
    "../home/.xagent",
    ".claude",
    ".agents",
    ".xingular",
    "../variant",
  ];
  // Each source has its own skill, and that of every source after it.
  const files = sources.flatMap((source, place) =>
    sources.slice(place).map((_, later) => [`${source}/skills/s${place + later}/SKILL.md`, skill(source)]),
  );
  await using app = await startApp({
    files: {
      ...Object.fromEntries(files),
      [`${sources[0]}/package.json`]: '{"name":"kit"}',
      [`${sources[0]}/skills/plugin-authoring/SKILL.md`]: skill("Theirs"),
    },
    script: [say("ok")],
  });
  await app.cli(["variant", "commit", "mine", "../variant"]);
  const { skills, problems } = JSON.parse((await app.cli(["skills", "--variant", "mine", "--json"])).stdout);
  expect(problems).toEqual([]);
  expect(
    Object.fromEntries(skills.map(({ name, description, overrides }) => [name, [description, overrides.length]])),
  ).toEqual({
    ...Object.fromEntries(sources.map((source, place) => [`s${place}`, [source, place]])),
    ...Object.fromEntries(sources.slice(1).map((_, place) => [`kit:s${place + 1}`, [sources[0], 0]])),
    "plugin-authoring": ["Theirs", 1],
  });
  await app.run(["--variant", "mine", "hi"]);
  expect(section(app.model.requests[0].newText, "skills")).toContain("- s7: ../variant\n- s6: .xingular\n");
});

test("skills load as people save them, and one that cannot says why and hides nothing else", async () => {
  await using app = await startApp({
    files: {
      ".claude/skills/PDF Tools/skill.md":
        "\ufeff---\r\nname: other\r\nDescription: Use when: a PDF #1 comes\r\n---\r\nx",
      ".claude/skills/folded/SKILL.md": skill(">\n  Two\n  lines", "", "when_to_use: Often.\nmetadata:\n  a: [\n"),
      "../elsewhere/SKILL.md": skill("Linked"),
      ".agents/skills/bare/SKILL.md": "# No frontmatter",
      ".agents/skills/mute/SKILL.md": "---\nname: mute\n---\nx",
      ".claude/skills/empty/notes.txt": "",
      ".claude/skills/loose.md": skill("Loose"),
      ".claude/skills/README.md": "",
      "../home/.ssh/SKILL.md": skill("SECRET"),
    },
    script: [say("ok")],
  });
  app.sh("cd .claude/skills; ln -s ../../../elsewhere linked; ln -s ~/.ssh secret; mkdir pipe; mkfifo pipe/SKILL.md");
  const { stdout, stderr } = await app.cli(["skills"]);
  expect(
    stdout
      .split("\n")
      .slice(1, 4)
      .map((line) => line.split(/ {2,}/)),
  ).toEqual([
    ["pdf-tools", "project", "Use when: a PDF #1 comes"],
    ["folded", "project", "Two lines Often."],
    ["linked", "project", "Linked"],
  ]);
  expect(stderr.match(/is a folder|no frontmatter|no SKILL|no description|named pipe|hidden path/g)).toHaveLength(6);

  await app.run(["$secret $bare"]);
  expect(app.model.requests[0].raw).not.toContain("SECRET");
  expect(required(app.model.requests[0])).toMatch(
    /secret is not available.*hidden.*bare is not available.*frontmatter/s,
  );
});

test("with hundreds, the list keeps to its budget, and the tool searches and loads the rest", async () => {
  const filler = Array.from({ length: 300 }, (_, at) => [
    `.claude/skills/task-${at}/SKILL.md`,
    skill("Does a chore. ".repeat(20)),
  ]);
  await using app = await startApp({
    git: false,
    files: {
      ...Object.fromEntries(filler),
      ...TWO,
      "../home/.claude/skills/zebra/SKILL.md": skill(
        "Write a database migration chore",
        "Run $\u007bCLAUDE_SKILL_DIR}/go.sh",
      ),
      "../home/.claude/skills/zebra/go.sh": "BESIDE",
    },
  });
  const folder = `${app.home}/.claude/skills/zebra`;
  const [found, loaded, beside, typo, manual, unlisted, builtIn] = await useTools(
    app,
    [
      ["skill", { query: "chore for migrations" }],
      ["skill", { name: "zebra" }],
      ["read", { path: `${folder}/go.sh` }],
      ["skill", { name: "zebar" }],
      ["skill", { name: "home" }],
      ["skill", { query: "home" }],
      ["skill", { name: "plugin-authoring" }],
    ],
    [],
  );
  const list = section(app.model.requests[0].newText, "skills");
  expect(list.length).toBeLessThanOrEqual(12_000);
  expect(list).toMatch(/- review: Review code\n.*About \d+ more are installed/s);
  expect(app.model.requests[0].raw).not.toMatch(/BODY-|Go home|zebra|Cut to fit/);
  expect(found.text).toStartWith("- zebra: Write a database");
  expect([loaded.text, beside.text]).toEqual([
    expect.stringContaining(`Run ${folder}/go.sh`),
    expect.stringContaining("BESIDE"),
  ]);
  expect(typo).toMatchObject({ isError: true, text: expect.stringContaining("Did you mean zebra?") });
  expect(manual).toMatchObject({ isError: true, text: expect.stringContaining("only when the person names it") });
  expect(unlisted.text).toStartWith("None of the 303 skills");
  expect(builtIn.text).toContain("commandPrefix");
});

test("a required skill is sent for every request that names it, and changes nothing else", async () => {
  await using app = await startApp({ files: TWO, script: () => say("ok") });
  const host = startHost(app);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  const asks = [
    { prompt: "It costs $5 in $HOME, says $nobody." },
    { prompt: "Please ($review) it" },
    { prompt: "Please ($review) it" },
    { prompt: "/skill:review it, then $home" },
    { prompt: "Go on", requiredSkills: ["review", "gone"] },
    { prompt: "Thanks" },
  ];
  for (const ask of asks) await host.run({ sessionId, ...ask });

  const { requests } = app.model;
  expect(requests.map(required).map((text) => text?.match(/BODY-\w+|gone is not available|Withdrawn/g))).toEqual([
    undefined,
    ["BODY-review"],
    ["BODY-review"],
    ["BODY-review", "BODY-home"],
    ["BODY-review", "gone is not available"],
    ["Withdrawn"],
  ]);
  expect(required(requests[1])).toContain("Follow");
  for (const [place, { newText, system, tools }] of requests.entries()) {
    expect(newText.split("</harness>").at(-1).trim()).toBe(asks[place].prompt);
    expect([system, tools]).toEqual([requests[0].system, requests[0].tools]);
  }
  const [plain, withSkill] = host.of("run.started").map(({ pins }) => pins);
  expect(withSkill).toEqual(plain);
  expect(host.of("notice")).toMatchObject([{ code: "skill_missing" }]);
  await expect(host.start({ prompt: "/skill:reviw" })).rejects.toThrow("Did you mean /skill:review?");
});

test("a steering message requires a skill too, and a continued run keeps what was required", async () => {
  await using app = await startApp({ files: TWO });
  const host = startHost(app);
  app.model.play(async ({ index }) => {
    if (index === 0)
      await host.call("runs.steer", { runId: (await host.until("run.started")).runId, text: "And $home" });
    return index < 3 ? call("ls") : say("ok");
  });
  const { runId } = await host.run({ requiredSkills: ["review"], limits: { toolCalls: 2 } });
  const before = app.model.requests.length;
  await host.call("runs.wait", { runId: (await host.call("runs.continue", { runId })).runId });
  const bodies = app.model.requests.map((request) => required(request)?.match(/BODY-\w+/g));
  expect(bodies.slice(0, 3)).toEqual([["BODY-review"], ["BODY-review", "BODY-home"], undefined]);
  expect(bodies[before]).toEqual(["BODY-review", "BODY-home"]);
});

test("required skills share a small window, and outlive a compaction", async () => {
  await using app = await startApp({
    contextWindow: 16_000,
    files: {
      ...TWO,
      ".agents/skills/long/SKILL.md": skill("Long", "word ".repeat(9_000)),
      big: "line of text\n".repeat(900),
    },
  });
  const isSummary = ({ tools, newText }) => tools.length === 0 || /summar/i.test(newText.slice(-2_000));
  let reads = 0;
  app.model.play((request) => (!isSummary(request) && reads++ < 6 ? call("read", { path: "big" }) : say("ok")));
  const { of } = await app.run(["Use $long and $review"]);
  expect(of("compaction").length).toBeGreaterThan(0);
  expect(of("notice").filter(({ code }) => code === "section_cut")).toHaveLength(1);
  for (const { messages } of [app.model.requests[0], app.model.requests.at(-1)]) {
    const text = section(messages.map(({ text }) => text).join("\n"), "required-skills");
    expect(text).toMatch(/Cut to fit. Read the rest in \S+long\/SKILL.md.*BODY-review$/s);
  }
});

test("the examples that the built-in skill teaches load as they are", async () => {
  await using app = await startApp();
  const host = startHost(app);
  const { text } = await host.call("skills.get", { name: "plugin-authoring" });
  const [aSkill, template, profile] = [...text.matchAll(/```markdown\n(.*?)```/gs)].map(([, example]) => example);
  app.write({
    ".xingular/skills/a/SKILL.md": aSkill,
    ".xingular/prompts/b.md": template,
    ".xingular/agents/c.md": profile,
  });
  const { commands } = await host.call("commands.list", { cwd: app.repo });
  expect(commands.filter(({ source }) => source === "project")).toMatchObject([
    { name: "b", description: "Fix an issue", args: "<number> [notes]" },
    { name: "skill:a", description: expect.stringMatching(/^Write a database migration.*changes\.$/) },
  ]);
  expect((await app.cli(["agents"])).stdout).toMatch(/^c .*Reviews a change/m);
});
