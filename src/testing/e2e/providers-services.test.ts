/** The compiled binary against each real service's profile. The provider is always `lab`, so its name gives nothing away. */
import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { atHome, unruly } from "../mcp/servers.ts";
import { PROFILES } from "../model-server/profiles.ts";
import { call, calls, say } from "../model-server/script.ts";
import { workerModel } from "../worker-model.ts";

const files = { a: "alpha\n", b: "beta\n" };
const read = call("read", { path: "a" });

/** `model` is what config.json says of the model. */
async function onService(profile, { model = { contextWindow: 128_000 }, server, ...options } = {}) {
  const app = await startApp({ api: "chat", files, git: false, ...options, server: { profile, ...server } });
  const lab = { api: PROFILES[profile].api, baseUrl: `${app.model.url}/v1`, apiKeyEnv: "LAB_KEY" };
  app.configure({ providers: { lab }, models: { "lab/qwen": model } });
  return app;
}

const noticesOf = (run, code) => run.of("notice").flatMap((notice) => (notice.code === code ? [notice.text] : []));
const refusedBy = ({ model }) => model.requests.length - model.accepted.length;
const saying = (text) => expect.stringContaining(text);

describe("a refused part of the request", () => {
  const high = ["--effort", "high"];

  test.each([
    ["openai", high, "reasoning.summary", (body) => expect(body.reasoning).toEqual({ effort: "high" })],
    ["azure", [], "max_completion_tokens", (body) => expect(body.max_completion_tokens).toBe(16_384)],
    ["bedrock", [], "cache_control", (body) => expect(body.messages.at(-1).content.at(-1).cache_control).toBeDefined()],
    ["openrouter", [], "4000 tokens", (body) => expect(body.max_tokens).toBe(4000)],
    ["groq", [], "2400 tokens", (body) => expect(body.max_tokens).toBe(2400)],
    ["deepseek", [], "8192 tokens", (body) => expect(body.max_tokens).toBe(8192)],
    ["mistral", [], "stream_options", (body) => expect(body.stream_options).toBeUndefined()],
    ["xai", high, "effort high", (body) => expect(body.reasoning_effort).toBeUndefined()],
    ["ollama", high, "effort high", (body) => expect(body.reasoning_effort).toBeUndefined()],
  ])("on %s is changed, announced once, and remembered by the next process", async (profile, flags, named, check) => {
    await using app = await onService(profile, { script: () => say("Hi.") });
    const runs = [await app.run([...flags, "Hi"]), await app.run([...flags, "Hi"])];
    expect(runs.map(({ result }) => result.text)).toEqual(["Hi.", "Hi."]);
    expect(runs.map((run) => noticesOf(run, "request_adjusted"))).toEqual([[saying(named)], []]);
    expect(refusedBy(app)).toBe(1);
    for (const { body } of app.model.accepted) check(body);
  });

  test("is remembered for that model and key alone, and a low balance only for minutes", async () => {
    await using app = await onService("openrouter", { script: () => say("Hi.") });
    await app.run(["Hi"]);
    await app.run(["--model", "lab/other", "Hi"]);
    await app.run(["--model", "lab/qwen", "Hi"], { env: { LAB_KEY: "another-0f3a9c71d2e8" } });
    expect(refusedBy(app)).toBe(3);

    using store = new Database(join(app.xagentHome, "state/xagent.db"));
    const path = "'$.affordableOutput.expiresAt'";
    store.run(
      `UPDATE settings SET value = json_set(value, ${path}, value ->> ${path} - 600000) WHERE key LIKE 'learned.%'`,
    );
    await app.run(["--model", "lab/qwen", "Hi"]);
    expect(refusedBy(app)).toBe(4);
  });

  test("that is one effort becomes the nearest on offer, and other efforts are still sent", async () => {
    await using app = await onService("openai", { script: () => say("Hi.") });
    for (const effort of ["max", "low"]) await app.run(["--effort", effort, "Hi"]);
    expect(app.model.accepted.map(({ body }) => body.reasoning)).toEqual([{ effort: "high" }, { effort: "low" }]);
  });

  test("is not remembered if the change did not help, and the run ends with the service's words", async () => {
    const refusal = { status: 400, message: "Your plan does not support this, whatever stream_options says." };
    await using app = await onService("vllm", { script: [refusal, refusal, say("Hi.")] });
    expect((await app.run(["Hi"])).result).toMatchObject({
      terminalCode: "provider_rejected",
      terminalReason: saying(refusal.message),
    });
    await app.run(["Hi"]);
    expect(app.model.requests.map(({ body }) => "stream_options" in body)).toEqual([true, false, true]);
  });

  test("that is any cache mark leaves the request without one", async () => {
    const refusal = { status: 400, message: "cache_control is not supported" };
    const script = ({ raw }) => (raw.includes("cache_control") ? refusal : say("Hi."));
    await using app = await onService("anthropic", { script });
    expect((await app.run(["Hi"])).result.text).toBe("Hi.");
  });

  test("that is a schema keyword is left out of the tools", async () => {
    await using app = await onService("gemini", { script: [say("Hi.")], files: atHome({ odd: unruly() }) });
    const run = await app.run(["Hi"]);
    expect([run.result.text, noticesOf(run, "request_adjusted")]).toEqual(["Hi.", [saying("schemas")]]);
    const argumentsIn = ({ tools }) => tools.map(({ schema }) => [Object.keys(schema.properties), schema.required]);
    expect(argumentsIn(app.model.accepted[0])).toEqual(argumentsIn(app.model.requests[0]));
  });
});

test("Gemini gets each signature back, and its stand-in for another model's call", async () => {
  const script = [read, say("One."), calls(["read", { path: "b" }], ["read", { path: "a" }]), say("Two.")];
  await using app = await onService("gemini", { script });
  await app.run(["--model", "lab/other", "Go."]);
  expect((await app.run(["--continue", "--model", "lab/qwen", "Again."])).result.text).toBe("Two.");
  const replayed = app.model.accepted.at(-1).body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
  expect(replayed.map(({ extra_content }) => extra_content?.google.thought_signature)).toEqual([
    "skip_thought_signature_validator",
    saying("signed."),
    undefined,
  ]);
});

test("Mistral's list of parts is shown as reasoning and text, and goes back as it came", async () => {
  await using app = await onService("mistral", {
    script: [{ reasoning: "Hm.", text: "Four.", chunkChars: 2 }, say("Yes.")],
  });
  expect((await app.run(["2+2?"])).of("message.completed")).toMatchObject([
    { kind: "reasoning", text: "Hm." },
    { kind: "text", text: "Four." },
  ]);
  await app.run(["--continue", "Sure?"]);
  expect(app.model.accepted[1].body.messages[2].content).toEqual([
    { type: "thinking", thinking: [{ type: "text", text: "Hm." }] },
    { type: "text", text: "Four." },
  ]);
});

test.each(["mistral", "llamacpp"])("a session on %s goes on after an interrupt", async (profile) => {
  await using app = await onService(profile, {
    script: [{ ...call("bash", { command: "sleep 60" }), text: "Wait." }, say("Back.")],
  });
  const run = app.start(["--auto", "Go."]);
  await run.until("tool.started");
  run.child.kill("SIGINT");
  await run.finished();
  expect((await app.run(["--continue", "Go on."])).result.text).toBe("Back.");
  expect(app.model.accepted[1].messages.map(({ role }) => role)).toEqual([
    "user",
    "assistant",
    "tool",
    "assistant",
    "user",
  ]);
});

describe("the window", () => {
  const pages = Object.fromEntries([0, 1, 2].map((page) => [`p${page}`, `page ${page} of many words\n`.repeat(450)]));
  const turns = Object.keys(pages).map((path) => call("read", { path }));
  const overflowing = (profile, model) =>
    onService(profile, {
      model,
      files: pages,
      script: workerModel((step) => turns[step] ?? say("Done.")),
      server: { contextWindow: 9_000 },
    });
  const NAME_NO_WINDOW = ["openai", "bedrock", "groq", "zai", "ollama"];

  test.each(Object.keys(PROFILES))("overflows on %s, which leads to compaction", async (profile) => {
    await using app = await overflowing(profile, { contextWindow: 128_000, maxOutput: 1_000 });
    const { result, of } = await app.run(["Read the pages."]);
    expect([result.text, of("compaction")[0].trigger]).toEqual(["Done.", "overflow"]);
    expect(of("usage.updated").at(-1).contextWindow).toBe(NAME_NO_WINDOW.includes(profile) ? 128_000 : 9_000);
  });

  test("is announced once if guessed, and remembered once told, unless config.json gives one", async () => {
    await using app = await overflowing("vllm", {});
    const first = await app.run(["Read the pages."]);
    expect([first.result.text, noticesOf(first, "window_guessed")]).toEqual(["Done.", [saying("32768")]]);
    expect(noticesOf(first, "window_learned")).toEqual([saying("9000")]);

    app.model.play(() => say("Hi."));
    const second = await app.run(["Hi"]);
    expect([second.of("notice"), second.of("usage.updated")[0].contextWindow]).toEqual([[], 9_000]);
    app.configure({ models: { "lab/qwen": { contextWindow: 32_768 } } });
    expect((await app.run(["Hi"])).of("usage.updated")[0].contextWindow).toBe(32_768);
  });

  test("is not remembered if it is too small to work in, since the user will raise it", async () => {
    await using app = await onService("lmstudio", { model: {}, server: { contextWindow: 1_000 } });
    for (const _ of [1, 2]) expect((await app.run(["Hi"])).result.terminalCode).toBe("context_overflow");
  });
});

const having = (answer) => Object.keys(PROFILES).filter((profile) => PROFILES[profile][answer]);

test.concurrent.each(having("rateLimit"))("the rate limit of %s is waited out", async (profile) => {
  await using app = await onService(profile, { script: [PROFILES[profile].rateLimit, say("Hi.")] });
  const run = await app.run(["Hi"]);
  const wait = { openai: "in 0.1 s", gemini: "in 0.1 s", groq: "in 0.1 s", azure: "in 1.0 s" }[profile] ?? "Retrying";
  expect([run.result.text, noticesOf(run, "retry"), run.of("compaction")]).toEqual(["Hi.", [saying(wait)], []]);
});

test.each(having("spent"))("a spent account on %s ends the run at once", async (profile) => {
  await using app = await onService(profile, { script: [PROFILES[profile].spent] });
  const { result } = await app.run(["Hi"]);
  expect([result.terminalCode, result.terminalReason]).toEqual(["provider_rate_limit", saying("Add credit")]);
});

test("Ollama is sent the model's own sampling settings, and its defaults for the rest", async () => {
  const routes = { "/api/show": { parameters: 'stop    "<|im_end|>"\ntemperature    0.15' } };
  await using app = await startApp({ git: false, script: [say("Hi.")], server: { routes } });
  await app.run(["--model", "ollama/qwen3", "Hi"], { env: { OLLAMA_HOST: app.model.url } });
  expect(app.model.requests[0].body).toMatchObject({ temperature: 0.15, top_p: 0.9 });
});
