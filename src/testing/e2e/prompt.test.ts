import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

const rules = (text) => text.match(/RULE-\w+/g) ?? [];

test("instructions come from the home, then from the root down, once each", async () => {
  await using app = await startApp({
    script: [say("ok")],
    files: {
      "../home/.xagent/AGENTS.md": "RULE-global",
      "../AGENTS.md": "RULE-above",
      "AGENTS.md": "\ufeffRULE-root\r\n",
      "CLAUDE.md": "RULE-claude",
      "a/CLAUDE.md": "RULE-a",
      "a/b/c/AGENTS.md": "RULE-c",
      "other/AGENTS.md": "RULE-other",
    },
  });
  app.sh("ln -s ../../AGENTS.md a/b/AGENTS.md");
  await app.run(["--cwd", "a/b/c", "hi"]);
  expect(rules(app.model.requests[0].raw)).toEqual(["RULE-global", "RULE-root", "RULE-claude", "RULE-a", "RULE-c"]);
});

test("a deeper folder's instructions arrive when a tool first touches it, and stay in force", async () => {
  await using app = await startApp({
    files: { "pkg/AGENTS.md": "RULE-pkg", "pkg/src/a.ts": "", "pkg/src/b.ts": "" },
    script: [call("read", { path: "pkg/src/a.ts" }), call("read", { path: "pkg/src/b.ts" }), say("ok"), say("ok")],
  });
  await app.run(["hi"]);
  await app.run(["--continue", "more"]);
  expect(app.model.requests.map(({ newText }) => rules(newText))).toEqual([[], ["RULE-pkg"], [], []]);
  expect(app.model.requests[3].newText).toBe("more");
});

test("what changes between runs is appended, and nothing before it is rewritten", async () => {
  await using app = await startApp({
    files: { "AGENTS.md": "RULE-old" },
    script: () => ({ text: "ok", reasoning: "Hm." }),
  });
  await app.run(["one"]);
  app.write({ "AGENTS.md": "RULE-new" });
  await app.run(["--continue", "--auto", "two"]);
  app.sh("rm AGENTS.md");
  await app.run(["--continue", "--auto", "three"]);

  const [first, second, third] = app.model.requests;
  expect([third.system, third.tools]).toEqual([first.system, first.tools]);
  expect(third.messages.slice(0, 3)).toEqual(second.messages);
  expect(third.messages.map(({ reasoning }) => reasoning)).toEqual(["", "Hm.", "", "Hm.", ""]);
  expect(rules(second.newText)).toEqual(["RULE-new"]);
  expect(third.newText).toMatch(/AGENTS.md">\nWithdrawn/);
});

test("over budget, the nearest instructions are kept and a notice says what was cut", async () => {
  await using app = await startApp({
    contextWindow: 16_000,
    files: { "AGENTS.md": `RULE-start ${"filler ".repeat(5000)} RULE-end`, "a/AGENTS.md": "RULE-near" },
    script: [say("ok")],
  });
  const { of } = await app.run(["--cwd", "a", "hi"]);
  expect(rules(app.model.requests[0].raw)).toEqual(["RULE-start", "RULE-near"]);
  expect(of("notice")).toMatchObject([
    { code: "section_cut", text: expect.stringContaining(`from ${app.repo}/AGENTS.md`) },
  ]);
});

test("an AGENTS.md that is a link to a hidden path, a pipe or UTF-16 gives a notice and nothing else", async () => {
  await using app = await startApp({
    files: { "../home/.ssh/id_test": "RULE-secret", "a/b/AGENTS.md": Buffer.from("\ufeffRULE-wide", "utf16le") },
    script: [say("ok")],
  });
  app.sh("ln -s ~/.ssh/id_test AGENTS.md; mkfifo a/AGENTS.md");
  const { of } = await app.run(["--cwd", "a/b", "hi"]);
  expect(app.model.requests[0].raw).not.toMatch(/RULE-|instructions:/);
  expect(of("notice").map(({ text }) => text.match(/hidden|regular|UTF-8/)[0])).toEqual(["hidden", "regular", "UTF-8"]);
});

test("an AGENTS.md in an 8-bit encoding is given with a notice, and such a skill is a problem", async () => {
  const latin = (text: string) => Buffer.from(text, "latin1");
  await using app = await startApp({
    files: {
      "AGENTS.md": latin("RULE-kept café"),
      ".xingular/skills/menu/SKILL.md": latin("---\ndescription: The café.\n---\nRead it."),
    },
    script: [say("ok")],
  });
  const { of } = await app.run(["hi"]);
  expect(rules(app.model.requests[0].raw)).toEqual(["RULE-kept"]);
  expect(of("notice").map(({ text }) => text)).toContainEqual(expect.stringMatching(/AGENTS\.md: It has .* UTF-8/));
  expect((await app.cli(["skills", "show", "menu"])).stderr).toContain("not UTF-8");
});

test("the first request names the product, and is under 14 KB with every default tool", async () => {
  await using app = await startApp({ script: [say("ok")] });
  await app.run(["--auto", "hi"]);
  const [{ system, raw }] = app.model.requests;
  expect(system).toStartWith("You are Xingular Agent");
  expect(Buffer.byteLength(raw)).toBeLessThan(14_000);
});
