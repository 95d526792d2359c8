import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";

/** `lab/qwen` with no window in config.json. */
const onServer = (routes, options = {}) =>
  startApp({
    api: "chat",
    script: () => say("hi"),
    git: false,
    config: { models: {} },
    server: { routes },
    ...options,
  });
const windowOf = (run) => run.of("usage.updated")[0].contextWindow;

const SERVERS = {
  "--ctx-size": (size) => ({ "/props": { default_generation_settings: { n_ctx: size } } }),
  "--max-model-len": (size) => ({ "/v1/models": { data: [{ id: "other" }, { id: "qwen", max_model_len: size }] } }),
  OLLAMA_CONTEXT_LENGTH: (size) => ({ "/api/ps": { models: [{ name: "qwen:latest", context_length: size }] } }),
  "LM Studio": (size) => ({ "/api/v0/models": { data: [{ id: "qwen", loaded_context_length: size }] } }),
  "Choose a model": (size) => ({ "/v1/models": [{ id: "qwen", context_window: size }] }),
  "a larger window": (size) => ({ "/v1/models": { data: [{ id: "qwen", context_length: size, top_provider: null }] } }),
};

test.each(Object.entries(SERVERS))("a server's own window is used, and one too small names %s", async (fix, routes) => {
  await using roomy = await onServer(routes(24_576));
  expect(windowOf(await roomy.run(["hello"]))).toBe(24_576);

  await using cramped = await onServer(routes(4_096));
  const { exitCode, stderr } = await cramped.run(["hello"]);
  expect(exitCode).toBe(2);
  expect(stderr).toContain("4096 tokens");
  expect(stderr).toContain(fix);
  expect(cramped.model.requests).toEqual([]);
});

test("config.json's window wins over the server's, and a silent server gets an assumed one", async () => {
  await using told = await onServer(SERVERS["--ctx-size"](4_096), { config: {}, contextWindow: 50_000 });
  expect(windowOf(await told.run(["hello"]))).toBe(50_000);
  await using silent = await onServer({ "/props": "not what llama.cpp says" });
  expect(windowOf(await silent.run(["hello"]))).toBe(32_768);
});

test("Ollama is found by OLLAMA_HOST, and made to load a model so that it tells the window", async () => {
  const loaded = [];
  using ollama = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: {
      "/api/ps": () => Response.json({ models: loaded }),
      "/api/generate": async (request) =>
        Response.json(loaded.push({ name: (await request.json()).model, context_length: 4096 })),
    },
    fetch: () => new Response("404 page not found", { status: 404 }),
  });
  await using app = await startApp({ git: false, env: { OLLAMA_HOST: `127.0.0.1:${ollama.port}` } });
  expect((await app.run(["--model", "ollama/qwen3:8b", "hello"])).stderr).toContain("OLLAMA_CONTEXT_LENGTH");
});

test("a routing suffix keeps the model's window", async () => {
  await using app = await onServer(SERVERS["a larger window"](200_000));
  expect(windowOf(await app.run(["--model", "lab/qwen:nitro", "hello"]))).toBe(200_000);
});

test("cost follows the catalogue or config.json, and is null where the price is unknown", async () => {
  const usage = { input: 1_000, cacheRead: 10_000, output: 500 };
  const models = { "lab/paid": { contextWindow: 99_000, price: { input: 1, output: 4, cacheRead: 0.5 } } };
  await using app = await startApp({ script: () => ({ text: "hi", usage }), git: false, config: { models } });
  const cost = async (model) => (await app.run(["--model", model, "hello"])).result.usage.costUsd;
  expect(await cost("anthropic/claude-haiku-4-5-20251001")).toBeCloseTo(0.0045, 9);
  expect(await cost("openai/gpt-6.2-sol")).toBeCloseTo(0.008, 9);
  expect(await cost("lab/paid")).toBeCloseTo(0.008, 9);
  expect(await cost("anthropic/claude-opus-9")).toBeNull();
  expect(await cost("lab/gpt-6.2-sol")).toBeNull();
});

test("models lists the catalogue and the servers that are set up, with why fast mode is off", async () => {
  await using app = await startApp({
    git: false,
    server: { models: ["served\u001b[31m"] },
    env: { OPENAI_BASE_URL: undefined },
  });
  const { models, defaultModel, problems } = JSON.parse((await app.cli(["models", "--json"])).stdout);
  const of = (ref) => models.find(({ model }) => model === ref);
  expect({ defaultModel, problems }).toEqual({ defaultModel: "anthropic/claude-sonnet-5-5", problems: [] });
  expect(of("openai/gpt-6.2-sol")).toMatchObject({ ready: true, fastModeSupported: true, fastModeReason: null });
  expect(of("anthropic/claude-opus-5-5").fastModeReason).toContain("official endpoint");
  expect(of("anthropic/claude-sonnet-5-5").fastModeReason).toContain("claude-opus-5-5");
  expect(of("lab/qwen")).toMatchObject({ contextWindow: 128_000, price: null, fastModeSupported: false });
  expect(of("deepseek/deepseek-flash").ready).toBe(false);

  const { stdout } = await app.cli(["models", "lab"]);
  expect(stdout).toMatch(/^lab\/served +\? +\?$/m);
  await app.model.stop();
  expect((await app.cli(["models", "lab"])).stderr).toContain(`Check that it is running at ${app.model.url}`);
});

test("the default model is config.json's, else the stored one, else that of the first key present", async () => {
  await using app = await startApp({ git: false, env: { ANTHROPIC_API_KEY: " " } });
  const host = startHost(app);
  const standing = async () => (await host.call("models.list", {})).defaultModel;
  expect((await host.call("models.setDefault", { model: "lab/qwen" })).note).toContain("removed from config.json");
  expect(await standing()).toBe("anthropic/claude-sonnet-5-5");
  app.configure({ model: undefined });
  expect(await standing()).toBe("lab/qwen");
  app.configure({ model: undefined, providers: {}, models: {} });
  expect(await standing()).toBe("openai/gpt-6.2-sol");
});

test.each([
  ["opsu", {}, "such as anthropic/claude-opus-5-6"],
  [
    "sonnet",
    { AWS_BEARER_TOKEN_BEDROCK: "unsent" },
    "anthropic/claude-sonnet-5-6 or bedrock/anthropic.claude-sonnet-5-5",
  ],
  ["kimi-k2.7-code", {}, "Run `xagent login` for one of moonshot/kimi-k2.7-code"],
  ["azure/mine", {}, "Set AZURE_OPENAI_ENDPOINT"],
  ["antropic/claude-opus-5-5", {}, "Choose from anthropic, openai"],
  ["lab/qwen", { LAB_KEY: "" }, "Set LAB_KEY"],
  ["openai/gpt-6.2-sol", { OPENAI_BASE_URL: "no url" }, "OPENAI_BASE_URL must be a URL"],
  ["replay/missing.json", {}, "There is no recording at"],
])("--model %s with %j says what to do", async (model, env, advice) => {
  await using app = await startApp({ git: false, env });
  const { exitCode, stderr } = await app.run(["--model", model, "hello"]);
  expect(stderr).toContain(advice);
  expect(exitCode).toBe(2);
});

test("a short name works in a flag, the environment, config.json and the stored default", async () => {
  await using app = await startApp({ script: () => say("hi"), git: false, server: { models: ["org/served"] } });
  const used = async (args, env) => (await app.run([...args, "hello"], { env })).of("run.started")[0].pins.model;
  expect(await used(["--model", "Sonnet"])).toBe("anthropic/claude-sonnet-5-6");
  expect(await used(["--model", "gpt-5.4-mini"])).toBe("openai/gpt-5.4-mini");
  expect(await used(["--model", "served"])).toBe("lab/org/served");
  expect(await used([], { XAGENT_MODEL: "qwen" })).toBe("lab/qwen");
  app.configure({ model: "luna" });
  expect(await used([])).toBe("openai/gpt-6-luna");
  app.configure({ model: undefined });
  expect((await app.cli(["models", "--use", "haiku"])).stdout).toContain("now anthropic/claude-haiku-5-5");
});

test("an id that both a hosted service and the user's own server have goes to neither", async () => {
  await using app = await startApp({ git: false, server: { models: ["gpt-6-luna"] } });
  const { exitCode, stderr } = await app.run(["--model", "gpt-6-luna", "hello"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("openai/gpt-6-luna or lab/gpt-6-luna")]);
});

test("a short name keeps the session's account", async () => {
  await using app = await startApp({ script: () => say("hi"), git: false });
  await app.cli(["login", "anthropic", "--account", "work"], { stdin: "work-key-123456" });
  await app.run(["--account", "work", "hello"]);
  await app.run(["--continue", "--model", "opus", "again"]);
  expect(app.model.requests[1]).toMatchObject({
    model: "claude-opus-5-6",
    headers: { authorization: "Bearer work-key-123456" },
  });
});

const TURNS = [{ reasoning: "Look first.", calls: [{ name: "read", args: { path: "a.txt" } }] }, { text: "Done." }];

test.each([
  ["an object", JSON.stringify({ turns: TURNS }, null, 2)],
  ["an array", JSON.stringify(TURNS)],
  ["JSON Lines", `\ufeff${TURNS.map((turn) => JSON.stringify(turn)).join("\r\n\r\n")}\r\n`],
])("a recording given as %s is played, and its calls really run", async (_form, recording) => {
  await using app = await startApp({ git: false, files: { "turns.json": recording, "a.txt": "on disk" } });
  const run = await app.run(["--model", "replay/turns.json", "hello"]);
  expect(run.of("message.completed").map(({ kind, text }) => [kind, text])).toEqual([
    ["reasoning", "Look first."],
    ["text", "Done."],
  ]);
  expect(run.outcomes[0].text).toContain("on disk");
});

test.each([
  ['{"text":"a"}\n{"text":"b"}\n{"text" "c"}\n', "turns.json:3"],
  ['[{"txt":"a"}]', 'turns.0: unknown key "txt" (known: reasoning, text, calls)'],
  [JSON.stringify([TURNS[0]]), "has no turn 2"],
])("the recording %j is faulted by its place", async (recording, place) => {
  await using app = await startApp({ git: false, files: { "turns.json": recording } });
  expect((await app.run(["--model", "replay/turns.json", "hello"])).result.terminalReason).toContain(place);
});

test("a cost limit on a recording is refused without advice to price it, which config.json would not take", async () => {
  await using app = await startApp({ files: { "turns.json": '[{ "text": "ok" }]' } });
  const { exitCode, stderr } = await app.cli(["run", "--model", "replay/turns.json", "--max-cost", "1", "hi"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("A recording has no price")]);
});
