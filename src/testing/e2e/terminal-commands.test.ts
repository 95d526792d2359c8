import { expect, test } from "bun:test";
import { join } from "node:path";
import { FEATURES } from "../../app/features.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { openTerminal, untilSettled } from "../terminal.ts";
import { filler, isSummaryRequest } from "../worker-model.ts";

const CORE =
  "help new resume rename model effort fast plan add-dir permissions compact context usage continue login logout init diff copy export doctor trajectory subagents agents quit";

/** Types a line, and waits for what it should lead to. */
const runner = (terminal) => (line, shows) => {
  terminal.send(line);
  return terminal.until(shows);
};

test.concurrent("help lists every command, of features that are off too, and the aliases work unseen", async () => {
  await using app = await startApp();
  await using terminal = await openTerminal(app, { size: [120, 100] });
  const run = runner(terminal);
  const help = await run("/help", "Keys in a page");
  const names = [...CORE.split(" "), ...builtInCommands(FEATURES).map(({ route }) => route.name)];
  expect(help).toMatch(/When browser is turned on in \/plugins\n +\/annotate: /);
  expect(names.filter((name) => !help.includes(` /${name} `))).toEqual([]);
  expect(help).not.toMatch(/\/(tree|connections|rc) /);
  terminal.press("escape");

  terminal.type("/doc");
  await terminal.until("prove the sandbox");
  terminal.press("ctrl+u");
  for (const [alias, shows] of [
    ["/tree", "Nothing has been said"],
    ["/connections", "There are no MCP servers"],
  ]) {
    await run(alias, shows);
    terminal.press("escape");
    await terminal.untilGone(shows);
  }
  await run("/doctor:doctor", "There is no command /doctor:doctor");
  await run("/hlep", "Did you mean /help?");
  expect(app.model.requests).toEqual([]);
  terminal.send("/quit");
  expect(await terminal.child.exited).toBe(0);
});

test.concurrent("/model, /effort, /fast and /plan set the terms of the next run", async () => {
  await using app = await startApp({ script: (request) => say(`Answer ${request.index}.`) });
  // Fast mode needs OpenAI's own address. No run starts on that model, and the proxy would keep one on this machine.
  const env = { OPENAI_BASE_URL: undefined, HTTPS_PROXY: app.model.url };
  await using terminal = await openTerminal(app, { env });
  const run = runner(terminal);
  await run("/model nope/x", 'There is no provider "nope"');
  await run("/effort none", "/effort takes one of: low, medium, high");
  await run("/fast maybe", "/fast takes on or off");
  await run("/fast", "is not known to have fast mode");

  await run("/model haiku", "The model is anthropic/claude-haiku-5-5.");
  await run("/model opus-5-5", /1 of 2\n.*Ready/);
  terminal.press("enter");
  await terminal.until("The model is anthropic/claude-opus-5-5.");
  await run("/effort", "More effort");
  await run("hi", "The effort is high.");
  terminal.send("one");
  await untilSettled(terminal, "Answer 0.");
  expect(app.model.requests[0]).toMatchObject({
    model: "claude-opus-5-5",
    body: { output_config: { effort: "high" } },
  });

  await run("/model openai/gpt-6.2-sol", "The model is openai/gpt-6.2-sol.");
  await run("/fast on", "Fast mode is on. It may cost more");
  await run("/fast", /Fast mode is off\.\n/);
  await run("/plan", "Plan mode is on");
  await run("/plan", "Plan mode is off");
  await run("/model lab/qwen", "The model is lab/qwen.");
  await run("/init mention make", "Answer 1.");
  expect(app.model.requests[1]).toMatchObject({ model: "qwen" });
  expect(app.model.requests[1].newText).toMatch(/Write AGENTS\.md[\s\S]*mention make/);
  expect(app.model.requests[1].newText).not.toContain("proposed_plan");
});

test.concurrent("a session is continued, named, copied, exported, compacted, left and resumed", async () => {
  const turns = [
    { status: 400 },
    say("The \x1b[31manswer."),
    say(`${filler(120_000)}\nLong.`),
    say("Short."),
    say("Back."),
  ];
  await using app = await startApp({
    script: (request) => (isSummaryRequest(request) ? say("SUMMARY") : turns.shift()),
  });
  await using terminal = await openTerminal(app, { size: [120, 40] });
  const run = runner(terminal);
  await run("/copy", "There is no answer to copy yet.");
  await run("/continue", "There is no stopped run to continue.");
  terminal.send("the question");
  await terminal.until("The provider rejected");
  await run("/trajectory", "provider_rejected");
  terminal.press("escape");
  terminal.send("/continue");
  await untilSettled(terminal, "The answer.");
  await run("/copy", "Copied the last answer.");
  expect(terminal.copied).toEqual(["The answer."]);

  await run("/rename", "The name must not be empty.");
  await run("/rename fix the parser", 'This session is now "fix the parser".');
  await run('/export "my notes.md"', "Exported to");
  expect(app.read("my notes.md")).toMatch(/fix the parser[\s\S]*the question/);
  await run("/export my notes.md", "already exists");
  await run("/export notes.pdf", "/export takes md, html or jsonl");

  terminal.send("more");
  await untilSettled(terminal, "Long.");
  terminal.send("less");
  await untilSettled(terminal, "Short.");
  await run("/compact keep the parser", () => app.model.requests.some(isSummaryRequest));
  expect(app.model.requests.find(isSummaryRequest).raw).toContain("keep the parser");
  await run("/context", "Summary");
  terminal.press("escape");
  await untilSettled(terminal, "Short.");

  await run("/new", (screen) => !/Short\.|Summary/.test(screen));
  await run("/resume", /› ✓ fix the parser/);
  terminal.press("enter");
  await terminal.untilGone("This project");
  await run("where were we", "Back.");
  expect(app.model.requests.at(-1).raw).toContain("SUMMARY");
});

test.concurrent("/login stores a key that is never shown, and /logout deletes it", async () => {
  const key = "pasted-key-123456";
  await using app = await startApp({
    script: [say("OK"), say("OK"), say("Signed in.")],
    env: { ANTHROPIC_API_KEY: undefined },
  });
  await using terminal = await openTerminal(app, { size: [60, 24] });
  const run = runner(terminal);
  await run("/login anthropic", "Choose a provider");
  terminal.paste(key);
  terminal.press("enter");
  await terminal.until("Paste your key for Anthropic");
  terminal.paste(`${key}\n`);
  await terminal.until(`› ${"•".repeat(key.length)}`);
  terminal.press("enter");
  await terminal.until("claude-sonnet-5-5  ");
  terminal.press("enter");
  await terminal.until("Ready: anthropic/claude-sonnet-5-5 answered.");
  await run("hello", "Signed in.");
  expect(Object.values(app.model.requests[0].headers).join()).toContain(key);

  await run("/logout", "anthropic · default");
  terminal.press("enter");
  await run("yes", "No key is stored.");
  expect(app.read(join(app.xagentHome, "state/secrets.json"))).not.toContain(key);
  expect(terminal.raw()).not.toContain(key);
});

test.concurrent("a plan's tags are not copied, listed or printed on exit", async () => {
  await using app = await startApp({ script: [say("<proposed_plan>\n# A cache\nKeep answers.\n</proposed_plan>")] });
  await using terminal = await openTerminal(app);
  const run = runner(terminal);
  await run("/plan a cache", "Plan ready");
  await run("/copy", "Copied the last answer");
  expect(terminal.copied).toEqual(["# A cache\nKeep answers."]);
  await run("/history", "Agent:  # A cache");
  terminal.press("ctrl+c", "ctrl+c");
  expect(await terminal.until("To resume")).toStartWith("# A cache\nKeep answers.\n\nTo resume");
});

test.concurrent("/add-dir makes a second folder part of the work, for the rest of the session", async () => {
  await using app = await startApp({
    script: [call("write", { path: "../my api/new", content: "x" }), say("Written.")],
  });
  app.write({ "../my api/old": "" });
  await using terminal = await openTerminal(app, { args: ["--auto"], size: [160, 30] });
  const run = runner(terminal);
  await run("/add-dir ../missing", "there is no such folder");
  await run('/add-dir "../my api"', `also takes in ${app.scratch}/my api.`);
  await run("go", "Written.");
  expect(app.read("../my api/new")).toBe("x");
});
