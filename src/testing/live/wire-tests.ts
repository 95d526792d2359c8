/** The tests that every real server gets. They prove the wire, not the model's skill, and print what they saw. */

import { expect, test } from "bun:test";
import { callsOf, type Message, type Prefix, textOf, textPart } from "../../protocol/conversation.ts";
import { promptTokens } from "../../protocol/usage.ts";
import { type Model, ProviderError } from "../../providers/model.ts";
import { openModel } from "../../providers/open-model.ts";
import { Services } from "../../runtime/services.ts";
import { type App, startApp } from "../app.ts";
import { startHost } from "../rpc-host.ts";

export interface Target {
  model: string;
  providers: object;
  env: Record<string, string | undefined>;
  /** A small model may never stop by itself. */
  maxOutput: number;
  /** The window that xagent must find out from the server. */
  window?: number;
  /** It cuts a long prompt, and reports no error. */
  cutsSilently?: boolean;
}

const startLiveApp = ({ model, providers, env, maxOutput }: Target, files: Record<string, string> = {}) =>
  startApp({ files, env, config: { model, providers, models: { [model]: { maxOutput } }, limits: { toolCalls: 4 } } });

/** The model as a run would open it, for requests smaller than a run's. */
async function openLiveModel(app: App) {
  const services = new Services([], app.env);
  const config = services.userConfig();
  const model = await openModel(
    { model: config.model, account: undefined, workingDirectory: app.repo },
    config,
    services,
  );
  return { model, [Symbol.dispose]: () => services.close() };
}

const PREFIX: Prefix = {
  system: "You are a helpful assistant.",
  tools: [
    {
      name: "get_weather",
      description: "Gives the weather in a city.",
      schema: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
    },
  ],
};

/** A small model does not call the tool every time. */
const TRIES = 5;

const user = (text: string): Message => ({ role: "user", results: [], parts: [textPart(text)] });

const report = (what: string, seen: unknown) => console.log(`${what}: ${JSON.stringify(seen)}`);

async function ask(model: Model, messages: Message[], prefix = PREFIX) {
  const deltas: string[] = [];
  const reply = await model.stream({
    prefix,
    messages,
    effort: null,
    fastMode: false,
    maxOutput: model.maxOutput,
    cacheKey: "live-test",
    signal: new AbortController().signal,
    onDelta: (kind, text) => kind === "text" && text && deltas.push(text),
    onNotice: report,
  });
  return { ...reply, deltas };
}

export function wireTests(target: Target) {
  test("text streams in pieces, and usage is reported", async () => {
    await using app = await startLiveApp(target);
    using opened = await openLiveModel(app);
    if (target.window) expect(opened.model.contextWindow).toBe(target.window);
    const question = user("Count from one to twenty in words, on one line.");
    const { blocks, deltas, usage } = await ask(opened.model, [question], { ...PREFIX, tools: [] });
    report("streamed", { deltas: deltas.length, text: textOf(blocks), usage });
    expect(deltas.length).toBeGreaterThan(1);
    expect(deltas.join("")).toBe(textOf(blocks));
    expect(usage && promptTokens(usage)).toBeGreaterThan(10);
    expect(usage?.outputTokens).toBeGreaterThan(5);
  });

  test("a tool call arrives whole, and the server takes it back with its result", async () => {
    await using app = await startLiveApp(target);
    using opened = await openLiveModel(app);
    const { model } = opened;
    const question = user("Call get_weather for Paris.");
    let first = await ask(model, [question]);
    for (let tries = 1; tries < TRIES && callsOf(first.blocks).length === 0; tries++)
      first = await ask(model, [question]);
    const calls = callsOf(first.blocks);
    report("called", { calls, usage: first.usage });
    expect(calls[0]?.tool).toBe("get_weather");
    expect(JSON.parse(calls[0]?.json ?? "").city).toContain("Paris");

    const results = calls.map(({ callId, tool }) => ({
      callId,
      tool,
      text: "17 degrees, rain.",
      images: [],
      isError: false,
    }));
    const second = await ask(model, [
      question,
      { role: "assistant", blocks: first.blocks },
      { role: "user", results, parts: [] },
    ]);
    report("answered", { text: textOf(second.blocks), calls: callsOf(second.blocks).length, usage: second.usage });
    expect(second.usage && promptTokens(second.usage)).toBeGreaterThan(first.usage ? promptTokens(first.usage) : 0);
  });

  test.skipIf(!!target.cutsSilently)("a request over the window is known as an overflow", async () => {
    await using app = await startLiveApp(target);
    using opened = await openLiveModel(app);
    const { model } = opened;
    // A word is at least one token.
    const failure = await ask(model, [user(" one two".repeat(model.contextWindow * 0.7))]).catch(
      (error: unknown) => error,
    );
    if (!(failure instanceof ProviderError)) throw new Error("The server took it. It may cut long prompts silently.");
    report("overflow", { window: model.contextWindow, named: failure.details.contextWindow, message: failure.message });
    expect(failure.code).toBe("context_overflow");
  });

  test("login's check passes, and doctor --live makes its round trip", async () => {
    await using app = await startLiveApp(target);
    const host = startHost(app);
    expect(await host.call("models.check", { model: target.model })).toMatchObject({ problem: null });
    const { checks } = await host.call("doctor.run", { live: true });
    const live = checks.find(({ name }) => name === "live");
    report("doctor", live);
    expect(live?.summary).toContain("called a tool");
  });

  test("the executable runs a task with an image, and goes on with the session", async () => {
    await using app = await startLiveApp(target, { "note.txt": "The password is tangerine.\n" });
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    app.write({ "pixel.png": Buffer.from(pixel, "base64") });
    for (const args of [
      ["Call read for the path note.txt."],
      ["--continue", "--attach", "pixel.png", "What is the password? Answer in one word."],
    ]) {
      const { result, of, outcomes } = await app.run(["--auto", ...args]);
      const calls = of("tool.started").map(({ tool, args }) => ({ tool, args }));
      const notices = of("notice").map(({ text }) => text);
      report("run", { ended: result.terminalCode, calls, notices, text: result.text, usage: result.usage });
      expect(result.status, result.terminalReason).not.toBe("failed");
      expect(result.usage.outputTokens).toBeGreaterThan(0);
      expect(outcomes).not.toContain(undefined);
    }
  });
}
