import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startModelServer } from "../model-server/server.ts";
import { startHost } from "../rpc-host.ts";

const NO_KEYS = { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, LAB_KEY: undefined };
const loggedOut = (options = {}) =>
  startApp({ script: () => say("hi"), env: NO_KEYS, config: { model: undefined }, git: false, ...options });
const login = (app, key, ...args) => app.cli(["login", ...args], { stdin: key });
const keysSent = (server) => server.requests.map(({ headers }) => headers.authorization);
const stateFile = (app, name) => join(app.xagentHome, "state", name);

test("a key piped to login is stored privately, and is all that a run needs", async () => {
  await using app = await loggedOut();
  const stored = await login(app, '\ufeff "piped-key-123456"\r\n', "anthropic");
  expect(stored).toMatchObject({ exitCode: 0, stderr: "" });
  expect(stored.stdout).toContain("The default model is anthropic/claude-opus-5-6.");
  expect(statSync(stateFile(app, "secrets.json")).mode & 0o777).toBe(0o600);
  expect(stored.stdout + app.read(stateFile(app, "accounts.json"))).not.toContain("piped-key");

  const run = await app.run(["hello"]);
  expect(run.of("run.started")[0].pins).toMatchObject({ model: "anthropic/claude-opus-5-6", account: "default" });
  expect(keysSent(app.model)).toEqual(["Bearer piped-key-123456"]);

  expect((await app.cli(["logout", "anthropic"])).exitCode).toBe(0);
  expect(app.read(stateFile(app, "secrets.json"))).not.toContain("piped-key");
  const after = await app.run(["hello"]);
  expect(after.exitCode).toBe(2);
  expect(after.stderr).toMatch(/No model is set up.*xagent login.*ANTHROPIC_API_KEY.*ollama.*xagent demo/s);
});

test("--account beats the environment, which beats the stored default", async () => {
  await using app = await loggedOut();
  await login(app, "key-of-home", "anthropic", "--account", "home");
  await login(app, "key-of-work", "anthropic", "--account", "work");
  const env = { ANTHROPIC_API_KEY: "key-of-env" };
  await app.run(["hello"]);
  await app.cli(["login", "anthropic", "--use", "work"]);
  await app.run(["hello"]);
  await app.run(["hello"], { env });
  await app.run(["--account", "home", "hello"], { env });
  expect(keysSent(app.model)).toEqual(["home", "work", "env", "home"].map((name) => `Bearer key-of-${name}`));

  expect((await app.run(["--account", "play", "hello"])).stderr).toContain("Choose from: work, home.");
  expect((await app.cli(["login", "--list"], { env })).stdout).toMatch(/env +ANTHROPIC_API_KEY .* in use\n/);
  const ambiguous = await app.cli(["logout", "anthropic"]);
  expect(ambiguous.exitCode).toBe(2);
  expect(ambiguous.stderr).toContain("xagent logout anthropic --account work");
  await app.cli(["logout", "--all"]);
  expect(JSON.parse(app.read(stateFile(app, "secrets.json")))).toEqual({});
});

test("a continued run keeps its account, whatever has become the default", async () => {
  await using app = await loggedOut({ script: [{ status: 400 }, say("done"), { status: 400 }] });
  await login(app, "key-of-home", "anthropic");
  const env = { ANTHROPIC_API_KEY: "key-of-env" };
  const stored = await app.run(["hello"]);
  expect((await app.cli(["runs", "continue", stored.result.runId], { env })).exitCode).toBe(0);
  const fromEnv = await app.run(["hello"], { env });
  const refused = await app.cli(["runs", "continue", fromEnv.result.runId]);
  expect(refused.stderr).toContain("anthropic has no key in the environment");
  expect(keysSent(app.model)).toEqual(["Bearer key-of-home", "Bearer key-of-home", "Bearer key-of-env"]);
});

test("a key goes to no other provider, and a stored or configured one to no other address", async () => {
  const other = startModelServer({ script: () => say("hi") });
  await using app = await loggedOut();
  try {
    await login(app, "key-for-the-first-host", "anthropic");
    const moved = await app.run(["hello"], { env: { ANTHROPIC_BASE_URL: other.url } });
    expect(moved.exitCode).toBe(2);
    expect(moved.stderr).toContain(`was stored for ${app.model.url}, and is not sent to ${other.url}`);

    app.configure({
      providers: {
        openai: { baseUrl: `${app.model.url}/v1`, apiKeyEnv: "GATE_KEY" },
        lab: { baseUrl: `${other.url}/v1` },
      },
    });
    const env = { GATE_KEY: "key-for-the-gateway", OPENAI_BASE_URL: `${other.url}/v1` };
    expect((await app.run(["--model", "openai/gpt-6.2-sol", "hello"], { env })).stderr).toContain("no key for openai");
    expect(other.requests).toEqual([]);

    const makers = { OPENAI_API_KEY: "secret-1", OPENAI_ORG_ID: "secret-2", OPENAI_CUSTOM_HEADERS: "X-Key: secret-3" };
    expect((await app.run(["--model", "lab/qwen", "hello"], { env: makers })).exitCode).toBe(0);
    expect(JSON.stringify(other.requests.map(({ headers }) => headers))).not.toContain("secret-");
  } finally {
    other.stop();
  }
});

test("--account-state takes accounts and secrets from another folder, and nothing else", async () => {
  await using app = await loggedOut();
  const shared = join(app.scratch, "shared");
  await login(app, "key-of-own-home", "anthropic");
  await login(app, "key-of-shared", "anthropic", "--account-state", shared);
  const env = { ANTHROPIC_API_KEY: "key-of-env" };
  expect((await app.run(["--account-state", shared, "hello"], { env })).exitCode).toBe(0);
  expect(keysSent(app.model)).toEqual(["Bearer key-of-shared"]);
  expect(readdirSync(shared).sort()).toEqual(["accounts.json", "accounts.lock", "secrets.json"]);
  expect((await app.run(["--account-state", `${shared}-typo`, "hello"], { env })).stderr).toContain("is not a folder");
});

test("32 logins at once all take, after a holder of the lock was killed", async () => {
  await using app = await loggedOut();
  await login(app, "key-first", "anthropic");
  const hold = `const lock = new (require("bun:sqlite").Database)(${JSON.stringify(stateFile(app, "accounts.lock"))});
    lock.run("BEGIN EXCLUSIVE"); console.log("held"); setInterval(() => lock, 1000)`;
  await using holder = Bun.spawn([process.execPath, "-e", hold]);
  await holder.stdout.getReader().read();
  using probe = new Database(stateFile(app, "accounts.lock"));
  expect(() => probe.run("BEGIN EXCLUSIVE")).toThrow("locked");

  const names = Array.from({ length: 32 }, (_, index) => `a${index}`);
  const logins = Promise.all(names.map((name) => login(app, `key-${name}`, "openai", "--account", name)));
  holder.kill("SIGKILL");
  expect((await logins).map(({ stderr }) => stderr).join("")).toBe("");
  const secrets = JSON.parse(app.read(stateFile(app, "secrets.json")));
  expect(names.map((name) => secrets[`openai/${name}`].key)).toEqual(names.map((name) => `key-${name}`));
  expect(JSON.parse(app.read(stateFile(app, "accounts.json"))).accounts).toHaveLength(33);
});

test("a damaged secrets.json is named, not quoted, and not overwritten", async () => {
  await using app = await loggedOut();
  const damaged = '{\n"anthropic/default": { "key": unquoted-key-123 } }';
  app.write({ [stateFile(app, "secrets.json")]: damaged });
  const { exitCode, stderr } = await login(app, "key-new", "openai");
  expect(exitCode).toBe(2);
  expect(stderr).toContain("secrets.json: line 2");
  expect(stderr).not.toContain("unquoted");
  expect(app.read(stateFile(app, "secrets.json"))).toBe(damaged);
});

test("no method returns a key, and every key is masked, also one added while the server runs", async () => {
  const env = { ANTHROPIC_AUTH_TOKEN: "auth-token-1234", OPENAI_ADMIN_KEY: '"admin-key-12345"' };
  const secrets = ["added-later-1234", "auth-token-1234", "admin-key-12345", "gateway-key-123", API_KEY];
  await using app = await startApp({
    script: [call("read", { path: "keys.txt" }), say(secrets.join(" "))],
    files: { "keys.txt": secrets.join("\n") },
    env: { ...env, ANTHROPIC_CUSTOM_HEADERS: "X-Team: platform\nX-Gateway-Auth: Bearer gateway-key-123" },
  });
  const host = startHost(app);
  await host.call("accounts.add", { provider: "deepseek", key: "added-later-1234" });
  expect((await host.request("runs.find", { runId: "added-later-1234" })).error.message).toContain("[redacted]");
  await host.call("accounts.list", {});
  expect((await host.run()).text).toBe(secrets.map(() => "[redacted]").join(" "));
  const seen = JSON.stringify([host.messages, app.model.requests[1].results]);
  expect(secrets.filter((secret) => seen.includes(secret))).toEqual([]);
});

test("a key that cannot be a header is refused before anything is sent", async () => {
  await using app = await startApp({ env: { ANTHROPIC_API_KEY: "abcdefgh\u200bijkl" }, git: false });
  const { exitCode, stderr } = await app.run(["hello"]);
  expect(exitCode).toBe(2);
  expect(stderr).toContain("ANTHROPIC_API_KEY has U+200B");
  expect((await login(app, "one\ntwo\n", "openai")).stderr).toContain("more than one line");
  expect((await app.cli(["login", "openai"])).stderr).toContain("No key came on stdin");
  expect((await login(app, "key", "openai", "--account", "env")).stderr).toContain("choose another");
  expect(existsSync(stateFile(app, "secrets.json"))).toBe(false);
});
