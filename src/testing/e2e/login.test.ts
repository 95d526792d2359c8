/** Login looks for servers on their usual ports, so these tests run where only their own servers exist. */
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { inOwnNetwork } from "../own-network.ts";
import { eventually, XAGENT } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal } from "../terminal.ts";

const GOOD = "typed-key-123456";
const [UP, DOWN] = ["\x1b[A", "\x1b[B"];
const NO_KEYS = { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, LAB_KEY: undefined };
const onlyGoodKey = ({ headers }) =>
  headers.authorization === `Bearer ${GOOD}` ? say("OK") : { status: 401, message: `Bad: ${headers.authorization}` };
const loggedOut = (options = {}) =>
  startApp({ script: onlyGoodKey, env: NO_KEYS, config: { model: undefined }, git: false, ...options });
const secretsPath = (app) => join(app.xagentHome, "state/secrets.json");

/** Puts the scripted server on a usual port. */
const serveAt = (port, app) =>
  Bun.serve({
    hostname: "127.0.0.1",
    port,
    fetch: (request) => fetch(new Request(app.model.url + new URL(request.url).pathname, request)),
  });

function inTerminal(app, args) {
  let screen = "";
  let readTo = 0;
  const child = Bun.spawn([XAGENT, ...args], {
    env: { ...app.env, TERM: "xterm-256color" },
    cwd: app.repo,
    terminal: { cols: 200, rows: 40, data: (_terminal, bytes) => (screen += Buffer.from(bytes).toString()) },
  });
  async function see(text) {
    await eventually(() => screen.includes(text, readTo));
    readTo = screen.indexOf(text, readTo) + text.length;
  }
  return {
    exited: child.exited,
    screen: () => screen,
    see,
    async answer(question, keys) {
      await see(question);
      child.terminal.write(keys);
    },
    [Symbol.dispose]() {
      child.kill("SIGKILL");
      child.terminal.close();
    },
  };
}

await inOwnNetwork(import.meta.path, () => {
  test("the dialogue hides the key, asks again for a bad or refused one, and is ready once the model answers", async () => {
    await using app = await loggedOut();
    using terminal = inTerminal(app, ["login"]);
    await terminal.answer("Which provider?", `${DOWN}\r`);
    await terminal.answer("The key for", "two words\r");
    await terminal.see("has a space");
    await terminal.answer("The key for", "typed-key-wrong1\r");
    await terminal.see("The key was not stored. openai answered 401");
    expect(existsSync(secretsPath(app))).toBe(false);
    await terminal.answer("The key for", `${GOOD}\r`);
    await terminal.answer("The default model", "luna\r");
    await terminal.see("The default model is openai/gpt-6-luna.");
    await terminal.see("Ready: openai/gpt-6-luna answered.");
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).not.toContain("typed-key");
    expect((await app.run(["hello"])).result.status).toBe("completed");
    expect(app.model.requests.at(-1).model).toBe("gpt-6-luna");
  });

  test("a second login asks for a name, Ctrl-C stores nothing, and --no-check sends nothing", async () => {
    await using app = await loggedOut();
    using first = inTerminal(app, ["login", "anthropic", "--no-check"]);
    await first.answer("The key for", "key-first\r");
    await first.answer("The default model", "\r");
    expect(await first.exited).toBe(0);
    expect(first.screen()).not.toContain("Ready");
    using second = inTerminal(app, ["login", "anthropic"]);
    await second.answer("A name for this account", "work\r");
    await second.answer("The key for", "half-a-key\x03");
    expect(await second.exited).toBe(130);
    expect(Object.keys(JSON.parse(app.read(secretsPath(app))))).toEqual(["anthropic/default"]);
    expect(app.model.requests).toEqual([]);
  });

  test("a key on stdin is tried only with --check, and a refused one does not replace the stored one", async () => {
    await using app = await loggedOut();
    const login = (key, ...flags) => app.cli(["login", "anthropic", ...flags], { stdin: key });
    expect((await login(GOOD)).stdout).not.toContain("Ready");
    expect(app.model.requests).toEqual([]);
    expect(await login(GOOD, "--check")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Ready") });

    for (const script of [onlyGoodKey, () => ({ status: 400, message: "API key not valid." })]) {
      app.model.play(script);
      const refused = await login("wrong-key-123456", "--check");
      expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not stored") });
      expect(refused.stderr + app.read(secretsPath(app))).not.toContain("wrong-key");
    }

    app.model.play(() => ({ status: 402, message: "No credit" }));
    const unproved = await login("other-key-123456", "--check");
    expect(unproved).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/Replaced.*check failed.*No credit/s),
    });
  });

  test("a running local server comes first, and is not ready while its window is too small", async () => {
    const props = { default_generation_settings: { n_ctx: 4_096 } };
    await using app = await loggedOut({
      script: () => say("OK"),
      server: { models: ["tiny"], routes: { "/props": props } },
    });
    using _llamaCpp = serveAt(8080, app);
    const asked = [];
    using _website = Bun.serve({
      hostname: "127.0.0.1",
      port: 8000,
      fetch: ({ headers }) => new Response(`<p>Visit ${asked.push(headers.get("authorization"))}`),
    });
    async function login(verdict) {
      using terminal = inTerminal({ ...app, env: { ...app.env, VLLM_API_KEY: GOOD } }, ["login"]);
      await terminal.answer("running at http://127.0.0.1:8080, with 1 model", "\r");
      await terminal.answer("leave it empty", "\r");
      await terminal.answer("llamacpp/tiny", "\r");
      await terminal.see(verdict);
      return await terminal.exited;
    }
    expect(await login("--ctx-size")).toBe(1);
    props.default_generation_settings.n_ctx = 32_768;
    expect(await login("Ready: llamacpp/tiny answered.")).toBe(0);
    expect(asked).toEqual([null, null]);
    expect((await app.run(["hello"])).of("run.started")[0].pins.model).toBe("llamacpp/tiny");
  });

  test("another server is added to config.json, whose comments stay", async () => {
    await using app = await loggedOut({ server: { models: ["big"] } });
    const path = join(app.xagentHome, "config.json");
    app.write({ [path]: '// Mine.\n{ "effort": "low", /* keep */ }\n' });
    using terminal = inTerminal(app, ["login"]);
    await terminal.answer("Which provider?", `${UP}\r`);
    await terminal.answer("Its address", `${app.model.url}\r`);
    await terminal.answer("A short name", "openai\r");
    await terminal.see('There is already a provider "openai"');
    await terminal.answer("Its address", `${app.model.url}\r`);
    await terminal.answer("A short name", "office\r");
    await terminal.answer("The key for", `${GOOD}\r`);
    await terminal.answer("The default model", "\r");
    await terminal.see("Ready: office/big answered.");
    expect(await terminal.exited).toBe(0);
    expect(app.read(path)).toMatch(/Mine.*"low".*keep/s);
    expect((await app.run(["hello"])).of("run.started")[0].pins.model).toBe("office/big");
  });

  test("Azure is offered until it has an address, which may be the portal's", async () => {
    await using app = await loggedOut({ env: { AZURE_OPENAI_API_KEY: GOOD } });
    const host = startHost(app);
    expect((await host.call("accounts.list", {})).withoutAddress).toMatchObject([{ name: "azure" }]);
    const added = await host.call("accounts.addServer", { name: "azure", baseUrl: "https://mine.openai.azure.com/" });
    expect(added).toMatchObject({ label: "Azure OpenAI", needsKey: true });
    expect(JSON.parse(app.read(join(app.xagentHome, "config.json"))).providers.azure).toEqual({
      api: "responses",
      baseUrl: "https://mine.openai.azure.com/openai/v1",
    });
    expect((await host.call("accounts.list", {})).withoutAddress).toEqual([]);
  });

  test("/login finds a local server, adds another, and checks its key", async () => {
    await using app = await loggedOut({ server: { models: ["big"] } });
    using _lmStudio = serveAt(1234, app);
    await using terminal = await openTerminal(app, { size: [120, 40] });
    terminal.send("/login");
    await terminal.until(/LM Studio +running at/);
    terminal.press(...Array(30).fill("down"), "enter");
    for (const [question, answer] of [
      ["A short name", "office"],
      ["Its address", app.model.url],
      ["Paste your key for office", "typed-key-wrong1"],
      ["The key was not stored", GOOD],
    ]) {
      await terminal.until(question);
      terminal.send(answer);
    }
    await terminal.until("asked of the server");
    terminal.press("enter");
    await terminal.until("Ready: office/big answered.");
    expect(terminal.raw()).not.toContain("typed-key");
  });

  test("with no model, the welcome leads to sign-in, and a request is kept", async () => {
    await using app = await startApp({
      config: { model: undefined, providers: {}, models: {} },
      env: { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined },
    });
    await using terminal = await openTerminal(app);
    expect(terminal.text()).toMatch(/No model is set up yet[\s\S]*Sign in {2}enter/);
    terminal.press("enter");
    await terminal.until("Choose a provider");
    terminal.press("escape");
    await terminal.untilGone("Choose a provider");
    terminal.send("my request");
    await terminal.until("Choose a provider");
    terminal.press("escape");
    await terminal.until("─\n› my request");
  });
});
