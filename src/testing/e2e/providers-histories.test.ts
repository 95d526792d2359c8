/** No history can jam a session. The real transcript and adapters run in this process, against each service's profile. */
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Redactor } from "../../lib/redaction/redactor.ts";
import { callsOf, textPart } from "../../protocol/conversation.ts";
import { openModel } from "../../providers/open-model.ts";
import { fakeAgent } from "../fake-agent.ts";
import { PROFILES } from "../model-server/profiles.ts";
import { startModelServer } from "../model-server/server.ts";

const words = fc.constantFrom("Words.", "cut \ud83d", "😀\n");
const text = fc.oneof(words, fc.constantFrom("", " \n"));
const images = fc.array(fc.constant({ type: "image", mediaType: "image/png", data: "AAAA" }), { maxLength: 2 });

const aCall = fc.record({
  id: fc.constantFrom("", "call_0", "abcDEF123", "functions.read:0", "x".repeat(60), "y".repeat(90)),
  name: fc.constantFrom("read", "no such.tool", ""),
  rawArgs: fc.constantFrom('{"path":"a"}', "", '{"pa', "[1]", '"{\\"path\\":\\"a\\"}"', '{"a":"\\ud83d"}'),
  result: fc.record({ text, images, isError: fc.boolean() }),
});

const aStep = fc.record({
  reply: fc.record({ reasoning: fc.constantFrom("", "Hm."), text, calls: fc.array(aCall, { maxLength: 3 }) }),
  /** A request that follows results is what an interrupt leaves. */
  added: fc.array(fc.record({ kind: fc.constantFrom("request", "steering", "note"), text, images }), { maxLength: 2 }),
  rewrite: fc.constantFrom(null, null, null, "new prefix", "compaction", "reasoning last"),
});

async function playHistory(steps, profile, server) {
  const settings = new Map();
  const config = {
    providers: { lab: { api: PROFILES[profile].api, baseUrl: `${server.url}/v1`, apiKeyEnv: "KEY" } },
    models: { "lab/qwen": { contextWindow: 1_000_000 } },
  };
  const home = { stateDir: "/nonexistent", accountDir: "/nonexistent" };
  const context = { env: { KEY: "scripted" }, home, redactor: new Redactor(), store: { settings } };
  const model = await openModel({ model: "lab/qwen", workingDirectory: "/" }, config, context);
  const { transcript } = fakeAgent({ turns: [] }).agent;
  const ask = (reply) => {
    server.play([reply]);
    const { prefix, messages } = transcript;
    const request = { prefix, messages, effort: "high", fastMode: false, maxOutput: 500, cacheKey: "key" };
    return model.stream({ ...request, signal: new AbortController().signal, onDelta() {}, onNotice() {} });
  };

  for (const { reply, added, rewrite } of steps) {
    // As a run does, this stores no blank text, and no reply that has only reasoning.
    const blocks = (await ask(reply)).blocks.filter((block) => block.type !== "text" || block.text.trim());
    if (blocks.every((block) => block.type === "reasoning")) continue;
    const calls = callsOf(transcript.appendReply(rewrite === "reasoning last" ? blocks.toReversed() : blocks, null));
    const replyId = transcript.entries.at(-1).id;
    for (const [place, { callId, tool }] of calls.entries()) {
      transcript.append({ kind: "result", callId, tool, ...reply.calls[place].result });
    }
    for (const { kind, text, images } of added) transcript.append({ kind, text, parts: [textPart(text), ...images] });
    if (calls.length + added.length === 0) transcript.append({ kind: "request", parts: [textPart("More.")] });
    if (rewrite === "new prefix") transcript.restatePrefix();
    if (rewrite === "compaction") transcript.compact("Summary.", replyId, undefined);
  }
  expect((await ask({ text: "Taken." })).blocks).toMatchObject([{ text: "Taken." }]);
}

test.each(Object.keys(PROFILES))("any history is accepted by %s", async (profile) => {
  const server = startModelServer({ script: [], profile, keepRequests: false });
  using _stop = { [Symbol.dispose]: server.stop };
  // More images would be past Groq's tokens a minute, which is an overflow and not a jam.
  const imagesIn = (steps) => JSON.stringify(steps).split("image/png").length - 1;
  const histories = fc.array(aStep, { minLength: 1, maxLength: 4 }).filter((steps) => imagesIn(steps) <= 10);
  await fc.assert(
    fc.asyncProperty(histories, (steps) => playHistory(steps, profile, server)),
    { seed: 19, numRuns: 25 },
  );
  expect(server.violations).toEqual([]);
});
