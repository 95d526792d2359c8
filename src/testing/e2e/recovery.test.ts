/** What a run does about a model that answers badly, is busy, or has too small a window. */
import { describe, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { png } from "../pictures.ts";

const APIS = ["anthropic", "responses", "chat"];
const AS_TEXT = say('<tool_call>{"name": "write", "arguments": {"path": "made", "content": ""}}</tool_call>');
const codesOf = (run) => run.of("notice").map(({ code }) => code);

describe.each(APIS)("over %s", (api) => {
  test("a reply that is no answer is asked for again, and three in a row fail the run", async () => {
    const script = [{}, { reasoning: "Hm." }, call("ls"), AS_TEXT, say("Done."), AS_TEXT, {}, AS_TEXT, say("Back.")];
    await using app = await startApp({ api, script });
    const mended = await app.run(["--auto", "Go."]);
    expect([mended.result.text, mended.exitCode, codesOf(mended)]).toEqual([
      "Done.",
      0,
      Array(3).fill("reply_unusable"),
    ]);

    const { result, exitCode } = await app.run(["--auto", "--continue", "Go on."]);
    expect([result.terminalCode, exitCode]).toEqual(["invalid_output", 1]);
    expect(result.terminalReason).toContain("tool calls as text");
    expect(app.sh("git status --short")).toBe("");
    expect((await app.run(["--continue", "And now?"])).result.text).toBe("Back.");
  });

  test("old images leave the request in batches, and stay out in the next run", async () => {
    const files = Object.fromEntries(Array.from({ length: 24 }, (_, at) => [`${at}.png`, png(8 + at, 8)]));
    const reads = Object.keys(files).map((path) => ({ ...call("read", { path }), reasoning: "Look." }));
    await using app = await startApp({ api, files, script: [...reads, say("Done."), say("Yes.")] });
    await app.run(["--attach", "0.png", "Build this."]);
    await app.run(["--continue", "Sure?"]);
    const counts = app.model.requests.map(({ messages }) => messages.flatMap(({ images }) => images).length);
    expect(counts.join(" ")).toBe("1 2 3 4 5 6 7 8 9 10 11 3 4 5 6 7 8 9 10 11 3 4 5 6 7 7");
    expect(app.model.requests.at(-1).messages[0].images).toHaveLength(1);
  });
});

test("arguments that are quoted, or encoded twice, are taken as they are meant", async () => {
  const twice = JSON.stringify(JSON.stringify({ path: "a", offset: "2", limit: null }));
  const items = JSON.stringify([{ text: "Read", status: "done" }]);
  const script = [{ calls: [{ name: "read", rawArgs: twice }] }, call("checklist_write", { items }), say("Done.")];
  await using app = await startApp({ api: "chat", files: { a: "one\ntwo\n" }, script });
  expect((await app.run(["Go."])).outcomes).toMatchObject([{ text: "2\ttwo" }, { text: "1 of 1 done." }]);
});

describe("in a small window", () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`f${at}`, `${at} word\n`.repeat(800)]));
  const reading = (pathAt, steps) => {
    let step = 0;
    return ({ tools }) =>
      tools.length === 0 ? say("A summary.") : step < steps ? call("read", { path: pathAt(step++) }) : say("Done.");
  };

  test("a run that only rereads between compactions stops soon, and one that reads on does not", async () => {
    await using app = await startApp({ files, contextWindow: 16_000, script: reading((step) => `f${step % 4}`, 300) });
    const stuck = await app.run(["Go."]);
    expect([stuck.result.terminalCode, stuck.of("compaction").length]).toEqual(["unfinished", 4]);
    app.model.play(reading((step) => `f${step}`, 40));
    const thorough = await app.run(["Go."]);
    expect([thorough.result.terminalCode, thorough.of("compaction").length > 4]).toEqual(["finished", true]);
  });

  test("a skill that the model loaded is there after each compaction, once, and in the next run", async () => {
    const skill = "---\nname: tidy\ndescription: Tidies.\n---\nSKILL-BODY\n";
    const read = reading((step) => `f${step}`, 20);
    await using app = await startApp({
      files: { ...files, ".agents/skills/tidy/SKILL.md": skill },
      contextWindow: 16_000,
      script: (request) => (request.index === 0 ? call("skill", { name: "tidy" }) : read(request)),
    });
    expect((await app.run(["Go."])).of("compaction").length).toBeGreaterThan(1);
    await app.run(["--continue", "Go on."]);
    const sent = app.model.requests.slice(1).filter(({ tools }) => tools.length > 0);
    expect(new Set(sent.map(({ raw }) => raw.split("SKILL-BODY").length - 1))).toEqual(new Set([1]));
  });
});

describe("a fallback model", () => {
  const config = { fallbackModels: ["deepseek/deepseek-flash", "lab/spare"] };
  const busy = { status: 529, headers: { "retry-after-ms": "1" } };

  test("takes over from one that is overloaded, without its reasoning, and the next run tries the first again", async () => {
    const script = [
      { ...call("ls"), reasoning: "FIRST-THOUGHT" },
      busy,
      busy,
      { ...call("ls"), reasoning: "SPARE-THOUGHT" },
      say("Done."),
      say("Again."),
    ];
    await using app = await startApp({ script, config });
    const run = await app.run(["Go."]);
    expect([run.result.text, codesOf(run)]).toEqual([
      "Done.",
      ["retry", "fallback_skipped", "model_fallback", "window_guessed"],
    ]);
    expect(run.of("model.changed")).toMatchObject([{ from: "anthropic/claude-sonnet-5-5", to: "lab/spare" }]);
    await app.run(["--continue", "More."]);
    const { requests } = app.model;
    expect(requests.map(({ api }) => api[0]).join("")).toBe("aaacca");
    expect(requests.slice(3).map(({ raw }) => /\w+-THOUGHT/.exec(raw)?.[0])).toEqual([
      undefined,
      "SPARE-THOUGHT",
      undefined,
    ]);
  });

  test.each([
    ["a long wait", { status: 429, headers: { "retry-after": "60" } }, "finished"],
    ["no credit", { status: 402 }, "finished"],
    ["a refused key", { status: 401 }, "provider_auth"],
  ])("is tried at once, or not at all, after %s", async (_, failure, code) => {
    await using app = await startApp({ script: [failure, say("Done.")], config });
    const run = await app.run(["Go."]);
    expect([run.result.terminalCode, codesOf(run).includes("retry")]).toEqual([code, false]);
  });
});
