import { describe, expect, test } from "bun:test";
import { APIS, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

const files = { a: "alpha\n", b: "beta\n" };
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];

/** Ends with `stop`, as many servers do even beside calls, and reports no usage. */
const chat = (...deltas) => ({
  events: [...deltas.map((delta) => ({ choices: [{ delta }] })), { choices: [{ finish_reason: "stop" }] }],
});
const piece = (index, id, name, args) => ({ tool_calls: [{ index, id, function: { name, arguments: args } }] });
const _ = undefined;

test.each([
  ["no index", [piece(_, "x", "read", ""), piece(_, _, _, A), piece(_, "y", "read", B)]],
  ["index 0 for every call", [piece(0, "x", "read", A), piece(0, "y", "read", B)]],
  ["no ids", [piece(0, _, "read", A), piece(1, _, "read", B)]],
  ["neither ids nor a true index", [piece(0, "", "read", A), piece(0, "", "read", B)]],
  ["one id for every call", [piece(0, "x", "read", A), piece(1, "x", "read", B)]],
  ["arguments as an object", [piece(0, "x", "read", { path: "a" }), piece(1, "y", "read", { path: "b" })]],
  ["pieces in turn", [piece(0, "x", "read", "{"), piece(1, "y", "read", B), piece(0, null, null, A.slice(1))]],
  [
    "the name in every piece",
    [piece(0, _, "read", "{"), piece(0, _, "read", A.slice(1)), piece(0, _, "read", ""), piece(1, _, "read", B)],
  ],
])("calls are assembled from a server that sends %s", async (_name, deltas) => {
  await using app = await startApp({ api: "chat", files, script: [chat(...deltas), say("Done.")] });
  await app.run(["Go."]);
  expect(app.model.requests[1].results.map(({ text }) => text)).toEqual([
    expect.stringContaining("alpha"),
    expect.stringContaining("beta"),
  ]);
});

test("reasoning goes back in the field that it came in, with OpenRouter's details", async () => {
  const detail = { type: "reasoning.text", index: 0 };
  const sealed = { type: "reasoning.encrypted", index: 1, data: "opaque" };
  const first = chat(
    { reasoning_content: "", reasoning: "Lo", reasoning_details: [{ ...detail, text: "Lo" }] },
    { reasoning: "ok.", reasoning_details: [{ ...detail, text: "ok." }, { ...detail, signature: "signed" }, sealed] },
    piece(0, "x", "read", A),
  );
  await using app = await startApp({ api: "chat", files, script: [first, say("Done.")] });
  await app.run(["Go."]);
  const { role, content, tool_calls, ...echoed } = app.model.requests[1].body.messages[2];
  expect(echoed).toEqual({
    reasoning: "Look.",
    reasoning_details: [{ ...detail, text: "Look.", signature: "signed" }, sealed],
  });
});

test("reasoning in think tags is shown as reasoning and kept out of the answer", async () => {
  await using app = await startApp({ api: "chat", script: [{ text: "<think>Easy.</think>\n\nFour.", chunkChars: 3 }] });
  const { result, of } = await app.run(["2+2?"]);
  expect(result.text).toBe("Four.");
  expect(of("message.completed")).toMatchObject([
    { kind: "reasoning", text: "Easy." },
    { kind: "text", text: "Four." },
  ]);
});

test("DeepSeek gets reasoning with every earlier turn, even another model's", async () => {
  const script = [say("Hi."), { ...call("read", { path: "a" }), reasoning: "Look." }, say("Done.")];
  await using app = await startApp({ files, script });
  app.configure({ models: {}, providers: { deepseek: { baseUrl: `${app.model.url}/v1`, apiKeyEnv: "LAB_KEY" } } });
  await app.run(["Hi"]);
  const { result } = await app.run(["--continue", "--model", "deepseek/deepseek-flash", "Go."]);
  expect(result.text).toBe("Done.");
  expect(app.model.requests[2].messages[3].reasoning).toBe("Look.");
});

test.each([
  [{ prompt_cache_hit_tokens: 70 }, { inputTokens: 30, cacheReadTokens: 70, costUsd: null }],
  [{ cost: 0.25 }, { inputTokens: 100, cacheReadTokens: 0, costUsd: 0.25 }],
])("usage is read from %j", async (extra, expected) => {
  const events = [
    ...chat({ content: "Hi." }).events,
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 5, ...extra } },
  ];
  await using app = await startApp({ api: "chat", script: [{ events }] });
  expect((await app.run(["Hi"])).result.usage).toMatchObject({ ...expected, outputTokens: 5 });
});

test("Anthropic's redacted thinking is replayed, and what is new to the API is passed over", async () => {
  const kept = [
    { type: "redacted_thinking", data: "opaque" },
    { type: "tool_use", id: "x", name: "read", input: { path: "a" } },
  ];
  const events = [
    { type: "message_start", message: {} },
    { type: "novelty", index: "any shape" },
    ...[...kept, { type: "hologram" }].flatMap((content_block, index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: "tool_use" } },
    { type: "message_stop" },
  ];
  await using app = await startApp({ files, script: [{ events }, say("Done.")] });
  await app.run(["Go."]);
  expect(app.model.requests[1].body.messages[1].content).toEqual(kept);
});

test("Responses reasoning without ciphertext is not replayed, nor the ids that lean on it", async () => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], content: [{ type: "reasoning_text", text: "Look." }] },
    { type: "function_call", id: "fc_1", call_id: "x", name: "read", arguments: A },
  ];
  const script = [{ events: [{ type: "response.completed", response: { output } }] }, say("Done.")];
  await using app = await startApp({ api: "responses", files, script });
  await app.run(["Go."]);
  expect(app.model.requests[1].body.input[1]).toEqual({
    type: "function_call",
    call_id: "x",
    name: "read",
    arguments: A,
  });
});

test("a Responses reply that used every output token is cut, though the server calls it completed", async () => {
  const atTheLimit = ({ body }) => ({ ...call("read", { path: "a" }), usage: { output: body.max_output_tokens } });
  const script = (request) => (request.index === 0 ? atTheLimit(request) : say("Done."));
  await using app = await startApp({ api: "responses", files, script });
  const { result, of } = await app.run(["Go."]);
  expect([result.text, of("tool.started")]).toEqual(["Done.", []]);
});

const retriesIn = (run) => run.of("notice").filter(({ code }) => code === "retry");
const ending = (choice) => ({ events: [{ choices: [{ delta: { content: "Half" } }] }, { choices: [choice] }] });
const completed = (response) => ({ events: [{ type: "response.completed", response: { output: [], ...response } }] });

// These mostly wait, so they can overlap.
describe.concurrent("a reply that failed", () => {
  test.each([
    ...APIS.map((api) => [api, "something_new", { ...call("read", { path: "a" }), reason: "something_new" }]),
    ["chat", "network_error", { text: "Half", reason: "network_error" }],
    ["chat", "UNEXPECTED_TOOL_CALL", ending({ finish_reason: "stop", native_finish_reason: "UNEXPECTED_TOOL_CALL" })],
    ["chat", "Upstream died", ending({ finish_reason: "stop", error: { code: 502, message: "Upstream died" } })],
    ["chat", "sent no call", { text: "I will read it.", reason: "tool_calls" }],
    ["chat", "before it was complete", { events: [{ choices: [{ delta: piece(0, "x", "read", '{"pa') }] }] }],
    ["chat", "Overloaded", { events: [[{ error: { code: 503, message: "Overloaded" } }]] }],
    ["responses", "cancelled", completed({ status: "cancelled" })],
  ])("over %s with %p is retried, and its call does not run", async (api, cause, answer) => {
    await using app = await startApp({ api, git: false, script: [answer, say("Whole.")] });
    const run = await app.run(["Go."]);
    expect([run.result.text, run.of("tool.started")]).toEqual(["Whole.", []]);
    expect(retriesIn(run)).toMatchObject([{ text: expect.stringContaining(cause) }]);
  });

  test("every time ends the run with its reason", async () => {
    const script = () => ({ reason: "function_call_filter: MALFORMED_FUNCTION_CALL" });
    await using app = await startApp({ api: "chat", git: false, script });
    const { result, exitCode } = await app.run(["Go."]);
    expect([exitCode, result.terminalReason]).toEqual([1, expect.stringContaining("MALFORMED_FUNCTION_CALL")]);
  });
});

test("each server's word for a normal end is taken, and so is [DONE] after a whole reply", async () => {
  const reasons = ["STOP", "eos", "end_turn", "stop_sequence", "completed"];
  const script = [
    ...reasons.map((reason) => ({ ...call("read", { path: "a", limit: reason.length }), reason })),
    { events: [{ choices: [{ delta: piece(0, "x", "read", B) }] }] },
    { events: [{ choices: [{ delta: { content: "Whole." } }] }] },
  ];
  await using app = await startApp({ api: "chat", files, script });
  const run = await app.run(["Go."]);
  expect([run.result.text, run.of("tool.started").length, retriesIn(run)]).toEqual(["Whole.", 6, []]);
});

test("an error before [DONE] is a failure in each of its forms, and an empty event is not", async () => {
  const text = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
  const streams = [
    `${text("Half")}data: {"object":"error","message":"The engine died.","code":500}\n\n`,
    `${text("Half")}error: {"message":"The slot died.","code":500}\n\n`,
    `data:\n\nevent: ping\n\n${text("Whole.")}`,
  ];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response(`${streams.shift()}data: [DONE]\n\n`, { headers: { "retry-after": "0" } }),
  });
  await using app = await startApp({ git: false });
  const providers = { own: { baseUrl: server.url.href } };
  app.configure({ model: "own/m", providers, models: { "own/m": { contextWindow: 99_000 } } });
  const run = await app.run(["Go."]);
  expect([run.result.text, run.of("notice").map(({ text }) => text)]).toEqual([
    "Whole.",
    [expect.stringContaining("The engine died."), expect.stringContaining("The slot died.")],
  ]);
});

const attached = { vendor: { signature: "opaque" } };

test.each([
  [
    "chat",
    chat(
      { token_id: 1, audio: null },
      { token_id: 2, ...attached },
      { tool_calls: [{ id: "x", function: { name: "read", arguments: A }, ...attached }] },
    ),
    ({ messages: [, , reply] }) => [reply, reply.tool_calls[0]],
  ],
  [
    "responses",
    completed({ output: [{ type: "function_call", call_id: "x", name: "read", arguments: A, ...attached }] }),
    ({ input }) => [input[1]],
  ],
  [
    "anthropic",
    {
      events: [
        {
          type: "content_block_start",
          index: 0,
          content_block: { type: "tool_use", id: "x", name: "read", ...attached },
        },
        { type: "content_block_delta", index: 0, delta: { partial_json: A } },
        { type: "message_delta", delta: { stop_reason: "tool_use" } },
        { type: "message_stop" },
      ],
    },
    ({ messages }) => messages[1].content,
  ],
])("over %s, an unknown field goes back until the service refuses it", async (api, first, holdersIn) => {
  const refusal = { status: 400, message: "vendor: Extra inputs are not permitted" };
  await using app = await startApp({ api, files, script: [first, refusal, say("Done.")] });
  expect((await app.run(["Go."])).result.text).toBe("Done.");
  const [, echoed, plain] = app.model.requests;
  for (const holder of holdersIn(echoed.body)) expect(holder).toMatchObject(attached);
  expect(echoed.raw).not.toMatch(/token_id|"audio"/);
  expect(plain.raw).not.toContain("opaque");
});

test.each(APIS)("over %s, arguments that were encoded twice are replayed once", async (api) => {
  const script = [{ calls: [{ name: "read", rawArgs: JSON.stringify(A) }] }, say("Done.")];
  await using app = await startApp({ api, files, script });
  await app.run(["Go."]);
  expect(app.model.requests[1].messages[1].calls[0].args).toEqual({ path: "a" });
});
