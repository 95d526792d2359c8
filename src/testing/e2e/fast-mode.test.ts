import { describe, expect, test } from "bun:test";
import { FEATURES } from "../../app/features.ts";
import { builtIn } from "../../providers/built-in.ts";
import { connect } from "../../runtime/client.ts";
import { Services } from "../../runtime/services.ts";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";

/**
 * Fast mode works only on an official endpoint, and the executable has no way to be told that another is one. So the
 * harness runs in this process, where the scripted server can stand as the provider's own address.
 */
async function startOfficial(model, script) {
  const app = await startApp({ script, config: { model } });
  const [anthropic, openai] = ["anthropic", "openai"].map(builtIn);
  const addresses = [anthropic.baseUrl, openai.baseUrl];
  [anthropic.baseUrl, openai.baseUrl] = [app.env.ANTHROPIC_BASE_URL, app.env.OPENAI_BASE_URL];
  const events = [];
  const services = new Services(FEATURES, app.env);
  const link = connect(services, { onEvent: (event) => void events.push(event) });
  return {
    requests: app.model.requests,
    events,
    client: link.client,
    async run(params) {
      const { runId } = await link.client.call("sessions.run", {
        prompt: "Hi",
        cwd: app.repo,
        attended: true,
        ...params,
      });
      return link.client.call("runs.wait", { runId });
    },
    async [Symbol.asyncDispose]() {
      [anthropic.baseUrl, openai.baseUrl] = addresses;
      await link.close();
      services.close();
      await app[Symbol.asyncDispose]();
    },
  };
}

describe.each([
  ["anthropic/claude-opus-5-5", { speed: "fast" }, "This model does not support the `speed` parameter."],
  ["openai/gpt-6.2-sol", { service_tier: "priority" }, "Invalid service_tier argument."],
])("%s", (model, parameter, refusal) => {
  test("changes one parameter, and costs what was served", async () => {
    const turn = { text: "Hi.", usage: { input: 1000, output: 100 } };
    await using app = await startOfficial(model, [turn, turn, { ...turn, servedFast: false }]);
    const costs = [];
    for (const fastMode of [false, true, true]) costs.push((await app.run({ fastMode })).usage.costUsd);

    const [standard, fast] = app.requests.map(({ body: { prompt_cache_key, ...body } }) => body);
    expect(fast).toEqual({ ...standard, ...parameter });
    expect(app.requests[1].headers["anthropic-beta"]).toBeUndefined();
    expect(costs.map((cost) => cost / costs[0])).toEqual([1, 2, 1]);
  });

  test.each([
    [400, refusal],
    [429, "This request would exceed your rate limit of 0 fast mode input tokens per minute."],
  ])("a %d against it is not resent, and turns the setting off", async (status, message) => {
    await using app = await startOfficial(model, [{ status, message }, say("Hi.")]);
    const refused = await app.run({ fastMode: true });
    expect(refused).toMatchObject({
      terminalCode: "fast_mode_rejected",
      terminalReason: expect.stringContaining(message),
    });

    await app.run({ sessionId: refused.sessionId });
    expect(app.requests.map(({ fastMode }) => fastMode)).toEqual([true, false]);
    expect(app.events.filter(({ type }) => type === "fast_mode.disabled")).toHaveLength(1);
  });

  test("an outage is retried at the same speed, and the setting lasts", async () => {
    await using app = await startOfficial(model, [
      { status: 529, headers: { "retry-after": "0" } },
      say("A."),
      say("B."),
    ]);
    await app.run({ sessionId: (await app.run({ fastMode: true })).sessionId });
    expect(app.requests.map(({ fastMode }) => fastMode)).toEqual([true, true, true]);
  });

  test("is not sent to another endpoint, and the executable says why", async () => {
    await using app = await startApp({ script: [say("Hi.")] });
    const { of } = await app.run(["--fast", "--model", model, "Hi"]);
    expect(of("notice")).toMatchObject([{ code: "fast_mode_unsupported", text: expect.stringContaining("official") }]);
    expect(app.model.requests[0].fastMode).toBe(false);
  });
});

test("a model that needs the beta flag gets it only with fast mode", async () => {
  await using app = await startOfficial("anthropic/claude-opus-5", () => say("Hi."));
  for (const fastMode of [true, false]) await app.run({ fastMode });
  expect(app.requests.map(({ headers }) => headers["anthropic-beta"])).toEqual(["fast-mode-2026-02-01", undefined]);
});

test("each branch has its own fast mode", async () => {
  await using app = await startOfficial("anthropic/claude-opus-5-5", () => say("Done."));
  const { sessionId } = await app.run();
  await app.run({ sessionId, fastMode: true });
  const [, slow, , fast] = (await app.client.call("sessions.tree", { sessionId })).messages;
  for (const { entryId } of [slow, fast]) {
    await app.client.call("sessions.branch", { sessionId, entryId });
    await app.run({ sessionId });
  }
  expect(app.requests.map(({ fastMode }) => fastMode)).toEqual([false, true, false, true]);
});
