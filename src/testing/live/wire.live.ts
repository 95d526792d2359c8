/** `npm run test:live`. It proves the wire against a real server, not the model's skill, and prints what it saw. */
import { expect, test } from "bun:test";
import { callsOf, type Message, type Prefix, textOf, textPart } from "../../protocol/conversation.ts";
import { promptTokens } from "../../protocol/usage.ts";
import { type Model, ProviderError } from "../../providers/model.ts";
import { MAX_OUTPUT, openLiveModel, startLiveApp } from "./live-app.ts";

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
    maxOutput: MAX_OUTPUT,
    cacheKey: "live-test",
    signal: new AbortController().signal,
    onDelta: (kind, text) => kind === "text" && text && deltas.push(text),
    onNotice: report,
  });
  return { ...reply, deltas };
}

test("text streams in pieces, and usage is reported", async () => {
  await using app = await startLiveApp();
  const question = user("Count from one to twenty in words, on one line.");
  const { blocks, deltas, usage } = await ask(await openLiveModel(app), [question], { ...PREFIX, tools: [] });
  report("streamed", { deltas: deltas.length, text: textOf(blocks), usage });
  expect(deltas.length).toBeGreaterThan(1);
  expect(deltas.join("")).toBe(textOf(blocks));
  expect(usage && promptTokens(usage)).toBeGreaterThan(10);
  expect(usage?.outputTokens).toBeGreaterThan(5);
});

test("a tool call arrives whole, and the server takes it back with its result", async () => {
  await using app = await startLiveApp();
  const model = await openLiveModel(app);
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

test("a request over the window is known as an overflow", async () => {
  await using app = await startLiveApp();
  const model = await openLiveModel(app);
  // A word is at least one token.
  const failure = await ask(model, [user(" one two".repeat(model.contextWindow * 0.7))]).catch(
    (error: unknown) => error,
  );
  if (!(failure instanceof ProviderError)) throw new Error("The server took it. It may cut long prompts silently.");
  report("overflow", { window: model.contextWindow, named: failure.details.contextWindow, message: failure.message });
  expect(failure.code).toBe("context_overflow");
});

test("the executable runs a task with an image, and goes on with the session", async () => {
  await using app = await startLiveApp({ "note.txt": "The password is tangerine.\n" });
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
