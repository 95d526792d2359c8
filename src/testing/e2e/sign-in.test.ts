import { expect, test } from "bun:test";
import { mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { inOwnNetwork } from "../own-network.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { startSignInServer } from "../sign-in-server.ts";
import { openTerminal, spawnTerminal, untilSettled } from "../terminal.ts";

async function start(script = () => say("hi")) {
  const env = { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, LAB_KEY: undefined, BROWSER: "true" };
  const app = await startApp({ script, env, config: { model: undefined, permission: "auto" }, git: false });
  const server = startSignInServer(app);
  Object.assign(app.env, server.env);
  const state = join(app.xagentHome, "state");
  const file = join(state, "sign-ins.json");

  /** `xagent login`, with a browser on the same machine. */
  async function login(...args) {
    const { lines, ended } = app.spawn(["login", ...args]);
    await fetch(await server.approve(await eventually(() => lines.find((line) => line.startsWith("https:")))));
    return ended;
  }
  /** Moves the stored token to the time when a refresh is due. */
  function makeDue(tokens = {}) {
    const stored = JSON.parse(app.read(file));
    Object.assign(stored.accounts[0].tokens, { refreshAt: 0, ...tokens });
    app.write({ [file]: JSON.stringify(stored) });
  }
  return {
    app,
    server,
    state,
    file,
    login,
    makeDue,
    signIn: async () => expect(await login("chatgpt", "--background", "yes")).toMatchObject({ exitCode: 0 }),
    sent: () => app.model.requests.map(({ headers }) => headers.authorization.replace("Bearer ", "")),
    /** Holds the answer to the next refresh, whose token is already spent. */
    holdRefresh() {
      const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
      server.behaviour.beforeRefreshAnswer = () => {
        arrived.resolve();
        return released.promise;
      };
      return { arrived: arrived.promise, release: released.resolve };
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([server[Symbol.asyncDispose](), app[Symbol.asyncDispose]()]);
    },
  };
}

await inOwnNetwork(import.meta.path, () => {
  test("a ChatGPT plan runs tools, with its own models and no price, and logout revokes it", async () => {
    await using it = await start([call("bash", { command: "echo worked" }), say("done")]);
    const { app, server } = it;
    const login = await it.login("chatgpt", "--background", "yes");
    expect(login).toMatchObject({ exitCode: 0, stderr: "" });
    expect(login.stdout).toContain("Signed in as ada@example.com");
    expect(login.stdout).toContain("The default model is chatgpt/gpt-6.2-sol.");
    expect(statSync(it.file).mode & 0o777).toBe(0o600);

    // OPENAI_BASE_URL is set, and moves nothing.
    const run = await app.run(["work"], { env: { OPENAI_API_KEY: "sk-must-not-be-billed" } });
    expect(run.result).toMatchObject({ status: "completed", usage: { costUsd: null } });
    expect(app.model.requests[1].results[0].text).toContain("worked");
    expect(it.sent()).toEqual([server.grants[0].access[0], server.grants[0].access[0]]);
    const { models } = JSON.parse((await app.cli(["models", "chatgpt", "--json"])).stdout);
    expect(models.map(({ id, price, contextWindow }) => [id, price, contextWindow]).sort()).toEqual([
      ["gpt-6-luna", null, 200_000],
      ["gpt-6.2-sol", null, 272_000],
    ]);
    app.model.play(() => say("hi"));
    expect((await app.run(["--model", "gpt-6-luna", "hi"])).of("run.started")[0].pins.model).toBe("chatgpt/gpt-6-luna");
    expect((await app.cli(["login", "--list"])).stdout).toMatch(/chatgpt +default +ada@example.com/);

    expect((await app.cli(["logout", "chatgpt"])).stdout).toContain("revoked its tokens");
    expect(server.grants[0].isEnded).toBe(true);
    expect(app.read(it.file)).not.toMatch(/access-|refresh-|ada/);
    expect((await app.run(["--model", "chatgpt/gpt-6.2-sol", "hi"])).stderr).toContain("xagent login chatgpt");

    await it.signIn();
    const [first, second] = server.authorizations;
    expect(first.client_id).toBe("dynamic_agent_client");
    expect(second).toMatchObject({ client_id: server.grants[0].clientId, ext_agent_host_id: first.ext_agent_host_id });
    server.behaviour.isDown = true;
    expect((await app.cli(["logout", "chatgpt"])).stdout).toMatch(/could not revoke.*503.*ChatGPT's settings/);
    expect(app.read(it.file)).not.toContain("refresh-");
  });

  test("a host's sign-in stores nothing unless the state, the scope and the ID token are right", async () => {
    await using it = await start();
    const { server } = it;
    const host = startHost(it.app);
    async function attempt(behaviour, edit = (address) => address) {
      Object.assign(server.behaviour, { claims: {}, declines: undefined, signsWithOtherKey: false }, behaviour);
      const { signInId, url } = await host.call("accounts.signIn", { provider: "chatgpt" });
      const redirectUrl = edit(await server.approve(url));
      const { error, result } = await host.request("accounts.finishSignIn", { signInId, redirectUrl });
      return error?.message ?? result;
    }
    expect(await attempt({}, (address) => address.replace("state=", "state=x"))).toContain("not the address");
    expect(await attempt({}, (address) => address.replace(/client_id=[^&]*/, ""))).toContain("no client_id");
    expect(await attempt({}, (address) => `${address}&iss=https://other.test`)).toContain('"iss"');
    expect(await attempt({ declines: "all" })).toContain("The user declined.");
    expect(await attempt({ claims: { nonce: "another" } })).toContain('"nonce"');
    expect(await attempt({ claims: { aud: "another" } })).toContain('"aud"');
    expect(await attempt({ claims: { iss: "https://other.test" } })).toContain('"iss"');
    expect(await attempt({ claims: { exp: 1 } })).toContain('"exp"');
    expect(await attempt({ signsWithOtherKey: true })).toContain("signature");
    expect(await attempt({ declines: "plan" })).toContain("not allowed to use your ChatGPT plan");
    expect((await host.call("accounts.list", {})).accounts).toEqual([]);

    expect(await attempt({})).toMatchObject({ signIn: { email: "ada@example.com", allowsBackground: false } });
    expect(server.authorizations.at(-1)).toMatchObject({ prompt: "consent", client_id: server.grants.at(-2).clientId });
    await host.call("accounts.allowBackground", { name: "default", allow: true });
    expect(await attempt({})).toMatchObject({ signIn: { allowsBackground: true } });
    expect(await attempt({ user: "bob" })).toMatchObject({ signIn: { allowsBackground: false } });
    expect((await host.request("accounts.signIn", { provider: "anthropic" })).error.message).toContain("no sign-in");
    expect((await host.request("accounts.add", { provider: "chatgpt", key: "k" })).error.message).toContain("no key");
  });

  test("over ssh the redirect is pasted, and unattended runs wait for consent", async () => {
    await using it = await start();
    const { app } = it;
    await using terminal = spawnTerminal(app, { args: ["login", "chatgpt"], size: [600, 40] });
    const url = /https:\S+/.exec(await terminal.until("Paste that address"))[0];
    terminal.send("half an address");
    await terminal.until("Copy all of it");
    terminal.send(await it.server.approve(url));
    await terminal.until("while you are not there");
    terminal.press("enter");
    await terminal.until(/may not use this plan.*The default model.*gpt-6-luna/s);
    terminal.press("enter");
    await terminal.until("Ready: chatgpt/gpt-6.2-sol answered.");
    expect(await terminal.child.exited).toBe(0);

    const refused = await app.run(["hi"]);
    expect(refused.exitCode).toBe(2);
    const [, command] = /`xagent (login chatgpt .*?--background yes)`/.exec(refused.stderr);
    expect((await app.cli(["run", "--detach", "--attended", "hi"])).stderr).toContain("--background yes");
    expect(app.model.requests).toHaveLength(1);
    const host = startHost(app);
    const { status, sessionId } = await host.run({ attended: true });
    expect(status).toBe("completed");
    expect((await host.request("sessions.run", { sessionId, prompt: "more" })).error.message).toContain("--background");
    expect((await host.request("sideQuestions.start", { sessionId, question: "why?" })).error).toBeUndefined();

    const limited = { status: 429, body: { error: { code: "insufficient_quota" } } };
    app.model.play(({ model }) => (model === "qwen" ? limited : say("hi")));
    app.configure({ model: undefined, fallbackModels: ["chatgpt/gpt-6-luna"] });
    const fallback = await app.run(["--model", "lab/qwen", "hi"], { env: { LAB_KEY: "lab-key-123456" } });
    expect(fallback.stdout).toMatch(/cannot take over.*--background yes/);

    expect((await app.cli(command.split(" "))).exitCode).toBe(0);
    expect((await app.run(["hi"])).exitCode).toBe(0);
    await app.cli(["login", "chatgpt", "--background", "no"]);
    expect((await app.run(["hi"])).exitCode).toBe(2);
    expect(it.server.authorizations).toHaveLength(1);
  });

  test("/login continues with ChatGPT when the browser comes back, and Esc stops listening", async () => {
    await using it = await start(() => say("Hello from the plan."));
    await using terminal = await openTerminal(it.app, { size: [120, 40] });
    terminal.press("escape");
    terminal.send("/login chatgpt");
    await terminal.until("Continue with ChatGPT");
    terminal.press("enter");
    await terminal.until("in your browser");
    const abandoned = new URL(await it.server.approve(terminal.copied[0])).origin;
    terminal.press("escape");
    await eventually(() => fetch(abandoned).then(() => false, Boolean));

    terminal.press("enter");
    const page = await fetch(await it.server.approve(await eventually(() => terminal.copied[1])));
    expect(await page.text()).toContain("You are signed in.");
    await terminal.until("while you are not there");
    terminal.send("yes");
    await terminal.until("gpt-6-luna");
    terminal.press("escape");
    terminal.send("hello");
    await untilSettled(terminal, "Hello from the plan.");
    expect((await it.app.run(["hi"])).exitCode).toBe(0);
  });

  test("homes that share their accounts refresh once between them", async () => {
    await using it = await start();
    await it.signIn();
    it.makeDue();
    const { arrived, release } = it.holdRefresh();
    const runs = [1, 2, 3, 4].map((n) =>
      it.app.run(["--account-state", it.state, "hi"], { env: { XAGENT_HOME: join(it.app.scratch, `home${n}`) } }),
    );
    await arrived;
    // Every process has seen the old token, and has started a refresh of its own.
    await eventually(() => Number(it.app.sh(`pgrep -fc '[a]ccounts refresh.*${it.state}' || true`)) === 4, 50);
    release();
    expect((await Promise.all(runs)).map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
    expect(it.server.grants[0].refresh).toHaveLength(2);
    expect(it.sent()).toEqual(Array(4).fill(it.server.grants[0].access[1]));
  });

  test("a token is refreshed in the middle of a run, and is then masked and hidden", async () => {
    await using it = await start(({ index }) => {
      const { access, refresh } = it.server.grants[0];
      if (index === 0) it.makeDue();
      if (index === 1) it.server.expireAccessTokens();
      if (index < 2) return call("bash", { command: "true" });
      if (index > 2) return say(`The token is ${access[2]}`);
      it.app.write({ "copied.txt": [...access, ...refresh].join("\n") });
      return call("bash", { command: `cat copied.txt ${it.file}` });
    });
    await it.signIn();
    const run = await it.app.run(["work"]);
    const { access } = it.server.grants[0];
    expect(it.sent()).toEqual([access[0], access[1], access[2], access[2]]);
    const seen = it.app.model.requests[3].results[0].text;
    expect(seen.match(/\[redacted\]/g)).toHaveLength(6);
    expect(seen + run.stdout + run.stderr).not.toMatch(/access-|refresh-|clientId/);
  });

  test.each(["SIGINT", "SIGKILL"])("%s in the middle of a refresh loses nothing", async (signal) => {
    await using it = await start(({ index }) => {
      if (index > 0) return say("hi");
      it.makeDue();
      return call("bash", { command: "true" });
    });
    await it.signIn();
    const { arrived, release } = it.holdRefresh();
    // To the whole process group, as a terminal sends it.
    const { child, until } = it.app.start(["hi"], { through: ["setsid"] });
    await arrived;
    process.kill(-child.pid, signal);
    await (signal === "SIGKILL" ? child.exited : until("run.settled"));
    release();
    await child.exited;
    if (signal === "SIGINT") expect(it.app.read(it.file)).toContain(it.server.grants[0].refresh[1]);
    expect((await it.app.run(["hi"])).exitCode).toBe(0);
    expect(it.server.grants[0]).toMatchObject({ isEnded: false, refresh: { length: 2 } });
  });

  test("a refresh survives SIGTERM, a bad ID token, a crash before the rename, and a folder that cannot be written", async () => {
    await using it = await start();
    const { app, server, file } = it;
    await it.signIn();
    const before = app.read(file);
    server.behaviour.claims = { exp: 1 };
    const { arrived, release } = it.holdRefresh();
    const { child } = app.spawn(["rpc", "accounts", "refresh"]);
    await arrived;
    child.kill("SIGTERM");
    release();
    await child.exited;

    renameSync(file, `${file}.next`);
    app.write({ [file]: before });
    it.makeDue();
    expect((await app.run(["hi"])).exitCode).toBe(0);
    expect(it.sent()).toEqual([server.grants[0].access[1]]);

    it.makeDue({ expiresAt: 0 });
    mkdirSync(`${file}.next`);
    expect((await app.run(["hi"])).result.terminalReason).toContain("Check that it is a writable folder");
    expect(server.grants[0].refresh).toHaveLength(2);
    rmSync(`${file}.next`, { recursive: true });
    app.write({ [`${file}.next`]: before.slice(0, 200) });
    expect((await app.run(["hi"])).exitCode).toBe(0);
  });

  test("an outage keeps the sign-in, and an ended one says how to sign in again", async () => {
    await using it = await start();
    const { app, server } = it;
    await it.signIn();
    server.behaviour.isDown = true;
    it.makeDue();
    expect((await app.run(["hi"])).exitCode).toBe(0);
    it.makeDue({ expiresAt: 0 });
    const retrying = app.start(["hi"]);
    await eventually(() => /could not be refreshed.*503/.test(JSON.stringify(retrying.events())));
    server.behaviour.isDown = false;
    expect((await retrying.finished()).exitCode).toBe(0);

    server.grants[0].isEnded = true;
    const ended = /has ended \(OpenAI answered invalid_grant\).*xagent login chatgpt --account default/;
    expect((await app.run(["hi"])).result).toMatchObject({
      terminalCode: "provider_auth",
      terminalReason: expect.stringMatching(ended),
    });
    expect((await app.run(["hi"])).stderr).toMatch(ended);
    expect((await app.cli(["doctor"])).stdout).toContain("has ended");
    await it.signIn();
    expect((await app.run(["hi"])).exitCode).toBe(0);
  });

  test("a plan's errors have their own causes, also in the middle of a stream", async () => {
    await using it = await start();
    await it.signIn();
    const host = startHost(it.app);
    const error = (code) => ({ code: `subscription_sharing_${code}`, message: "No." });
    const midStream = (code) => ({ events: [{ type: "response.failed", response: { error: error(code) } }] });
    for (const [code, status, terminalCode, next] of [
      ["usage_limit_exceeded", 429, "provider_rate_limit", "ChatGPT's settings"],
      ["user_not_eligible", 403, "provider_auth", "xagent login openai"],
      ["route_not_supported", 403, "provider_rejected", "does not cover"],
      ["invalid_user", 401, "provider_auth", "xagent login chatgpt"],
      ["unsupported_capability", 400, "provider_rejected", "does not cover"],
    ]) {
      for (const answer of [{ status, body: { error: error(code) } }, midStream(code)]) {
        it.app.model.play(() => answer);
        expect(await host.run()).toMatchObject({ terminalCode, terminalReason: expect.stringContaining(next) });
      }
    }
    const busy = { status: 503, headers: { "retry-after-ms": "1" }, body: { error: error("user_unavailable") } };
    it.app.model.play([midStream("usage_unavailable"), busy, say("hi")]);
    expect(await host.run()).toMatchObject({ status: "completed" });
  });

  test("no config sends a token elsewhere, and version 0.1.0 cannot drop it from its own files", async () => {
    await using it = await start();
    const { app, state } = it;
    await it.signIn();
    await app.cli(["login", "deepseek"], { stdin: "a-key-123456" });
    // All that a login or logout in 0.1.0 rewrites.
    app.write({ [join(state, "accounts.json")]: '{"accounts":[]}', [join(state, "secrets.json")]: "{}" });
    expect((await app.run(["hi"])).exitCode).toBe(0);

    app.configure({ providers: { chatgpt: { baseUrl: `${app.model.url}/v1` } }, models: {} });
    expect((await app.run(["--model", "chatgpt/gpt-6.2-sol", "hi"])).exitCode).toBe(0);
    expect(app.model.requests[1]).toMatchObject({ api: "chat" });
    expect(app.model.requests[1].headers.authorization).toBeUndefined();
  });

  test("a sign-in with OpenRouter stores its key", async () => {
    await using it = await start();
    const { app, server } = it;
    expect(await it.login("openrouter", "--browser")).toMatchObject({ exitCode: 0, stderr: "" });
    const run = await app.run(["hi"]);
    expect(run.exitCode).toBe(0);
    expect(it.sent()).toEqual(server.keys);

    await using terminal = spawnTerminal(app, { args: ["login", "openrouter", "--no-check"], size: [600, 40] });
    await terminal.until(/Continue with OpenRouter.*Paste a key/s);
    terminal.press("enter");
    await fetch(await server.approve(/https:\S+\/auth\S+/.exec(await terminal.until("Paste that address"))[0]));
    await terminal.until("Signed in.");
    expect(app.read(join(it.state, "secrets.json"))).toContain(server.keys[1]);

    const host = startHost(app);
    const begin = () => host.call("accounts.signIn", { provider: "openrouter", name: "work" });
    const [one, other] = [await begin(), await begin()];
    const [mine, theirs] = [await server.approve(one.url), await server.approve(other.url)];
    const finish = ({ signInId }, redirectUrl) => host.request("accounts.finishSignIn", { signInId, redirectUrl });
    expect((await finish(one, theirs)).error.message).toContain("not the address");
    expect((await finish(other, theirs.replace(/\?.*/, new URL(mine).search))).error.message).toContain("Invalid code");
    expect((await finish(one, mine)).result).toEqual({ provider: "openrouter", name: "work", signIn: null });
  });
});
