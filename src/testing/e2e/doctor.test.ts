import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, APIS, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

async function doctor(app, args = [], env = {}) {
  const { exitCode, stdout } = await app.cli(["doctor", "--json", ...args], { env });
  const { checks } = JSON.parse(stdout);
  return { exitCode, stdout, ...Object.fromEntries(checks.map((check) => [check.name, check])) };
}

test("a sound set-up passes, with the sandbox proved and no model called", async () => {
  await using app = await startApp({ git: false });
  const { exitCode, stdout, sandbox, browser, ...checks } = await doctor(app);
  expect(browser.status).toBe("skipped");
  expect(Object.values(checks).map(({ name, status }) => `${name} ${status}`)).toEqual(
    ["config", "store", "accounts", "model", "ripgrep", "git", "shell", "files"].map((name) => `${name} ok`),
  );
  expect(sandbox.proof.probes.length).toBeGreaterThan(0);
  expect(exitCode).toBe(0);
  expect(stdout).not.toContain(API_KEY);

  const text = (await app.cli(["doctor"])).stdout;
  expect(text).toContain(`Level ${sandbox.proof.level}`);
  expect(text).toContain(`Left open: ${sandbox.proof.open[0]}`);
  expect(app.model.requests).toEqual([]);
});

test("a broken config and a broken store are both reported, once each, and left as they are", async () => {
  await using app = await startApp({ git: false });
  const store = join(app.xagentHome, "state/xagent.db");
  app.write({ [join(app.xagentHome, "config.json")]: '{"modle": 1}', [store]: "not a database".repeat(100) });
  expect(await doctor(app)).toMatchObject({
    exitCode: 1,
    config: { status: "failed", summary: expect.stringContaining('unknown key "modle"') },
    store: { status: "failed", summary: expect.stringContaining("xagent doctor --salvage") },
    model: { status: "skipped" },
    git: { status: "ok" },
  });
  expect(app.read(store)).toBe("not a database".repeat(100));
});

test("files open to other users, an unusable key, and a missing git or model are warnings", async () => {
  await using app = await startApp({
    git: false,
    config: { model: undefined },
    env: { ANTHROPIC_API_KEY: "", OPENAI_API_KEY: "" },
  });
  await app.cli(["login", "lab"], { stdin: "stored-key-1234" });
  chmodSync(join(app.xagentHome, "state"), 0o755);
  chmodSync(join(app.xagentHome, "state/secrets.json"), 0o644);
  const warning = (...details) => ({
    status: "warning",
    details: details.map((text) => expect.stringContaining(text)),
  });
  expect(await doctor(app, [], { LAB_KEY: "two words", PATH: "/nonexistent" })).toMatchObject({
    exitCode: 0,
    store: warning("chmod"),
    accounts: warning("secrets.json is open", "LAB_KEY has a space"),
    model: { status: "warning", summary: expect.stringContaining("No model is set up") },
    git: { status: "warning" },
  });
});

const callsTool = call("get_password", { door: "front" });

test.each(APIS)(
  "--live has the model call a tool over %s, and reports a refused key without showing it",
  async (api) => {
    await using app = await startApp({
      api,
      git: false,
      script: [callsTool, say("It is tangerine."), { status: 401, message: `Bad key ${API_KEY}` }],
    });
    expect(await doctor(app, ["--live"])).toMatchObject({ exitCode: 0, live: { status: "ok" } });
    expect(app.model.requests[1].results).toMatchObject([{ text: "The password is tangerine." }]);
    const refused = await doctor(app, ["--live"]);
    expect(refused).toMatchObject({
      exitCode: 1,
      live: { status: "failed", summary: expect.stringContaining("_KEY") },
    });
    expect(refused.stdout).not.toContain(API_KEY);
    expect(app.model.requests).toHaveLength(3);
  },
);

test.each([
  ["only talks", () => say('{"name": "get_password"}'), "failed", "made no tool call in 3 tries"],
  ["calls no such tool", [call("guess", {})], "failed", "malformed tool call: guess({})"],
  ["fails on the result", [callsTool, { status: 400, message: "Signature missing" }], "failed", "Signature missing"],
  ["ignores the result", [callsTool, say("Hello!")], "warning", "did not use the result"],
])("--live does not pass a service that %s", async (_fault, script, status, words) => {
  await using app = await startApp({ api: "chat", git: false, script });
  expect((await doctor(app, ["--live"])).live).toMatchObject({ status, summary: expect.stringContaining(words) });
});

test("a reduced sandbox is a warning, and none is a failure", async () => {
  await using app = await startApp({ git: false });
  const none = await doctor(app, [], { XAGENT_SANDBOX: "none" });
  expect(none).toMatchObject({ exitCode: 1, sandbox: { status: "failed", proof: { level: "none" } } });
  if (process.platform !== "linux") return;
  const reduced = await doctor(app, [], { XAGENT_SANDBOX: "reduced" });
  expect(reduced).toMatchObject({ exitCode: 0, sandbox: { status: "warning", proof: { level: "reduced" } } });
});

test("a git that the PATH finds in or through the workspace is not the one that xagent runs for itself", async () => {
  await using app = await startApp();
  const planted = `#!/bin/sh\necho ran > ${app.scratch}/ran\n`;
  app.write({ "bin/git": planted, "../elsewhere/git": planted });
  app.sh("chmod +x bin/git ../elsewhere/git; ln -s ../elsewhere out; ln -s repo/bin ../in");
  const env = { PATH: `bin:${app.repo}/bin:${app.repo}/out:${app.scratch}/in:${app.env.PATH}` };
  expect((await app.cli(["doctor"], { env })).stdout).toContain("git version");
  const added = await app.cli(["plugins", "add", `file://${app.scratch}/nothing`], { env });
  expect(added.stderr).toContain("git could not clone");
  expect(await Bun.file(`${app.scratch}/ran`).exists()).toBe(false);
});
