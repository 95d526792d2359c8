import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, SIZES, untilCard, untilSettled } from "../terminal.ts";

const ESCAPE = "\x1b]0;stolen\x07";

test.concurrent.each(SIZES)("at %ix%i, a page has its relatives as tabs, and says what it is for", async (...size) => {
  const lines = Array.from({ length: 80 }, (_, at) => `line-${at}.`).join("\n");
  await using app = await startApp({
    files: { "AGENTS.md": "Be brief." },
    script: [
      {
        ...call("write", { path: `odd${ESCAPE}.txt`, content: `${ESCAPE}${lines}\n` }),
        usage: { input: 0, output: 0 },
      },
      { ...say("Hello."), usage: { input: 12_000, output: 345 } },
    ],
  });
  await using terminal = await openTerminal(app, { size, args: ["--auto"] });
  terminal.send("hi");
  await untilSettled(terminal, "Hello.");

  terminal.send("/context");
  await terminal.until(/12,\d{3} of 1,000,000 tokens/);
  const bar = () => terminal.lines().slice(0, terminal.find("──────").row);
  expect(bar()).toEqual([" History  Context  Usage", " Show what fills the model's window"]);
  terminal.type("sections");
  await terminal.until("1 of 1");
  terminal.press("enter");
  await terminal.until(/~\d+ +environment/);

  terminal.press("tab");
  await terminal.until("12,000 in, 345 out");
  expect(bar()).toEqual([" History  Context  Usage", " Show this session's tokens and cost"]);
  expect(terminal.cell("Usage").isInverse()).toBeTruthy();

  terminal.press("escape");
  terminal.send("/trajectory");
  await terminal.until("List runs and their events");
  terminal.click("Diff");
  await terminal.until(/1 \+ line-0\./);
  terminal.press(...Array(40).fill("pageDown"));
  await terminal.until(/80 \+ line-79\./);
  expect(terminal.raw()).not.toContain("\x1b]0;stolen");

  terminal.press("escape");
  terminal.send("/help");
  await terminal.until("/resume");
  terminal.type("rename");
  await terminal.until("Name this session");
  terminal.press("enter");
  await terminal.until((screen) => screen.includes("› /rename") && !screen.includes("List commands and keys"));
});

test.concurrent("/trajectory finds runs by their stop codes, refusals and words, and opens their events", async () => {
  const refused = call("write", { path: "a.txt", content: "" });
  await using app = await startApp({ script: [refused, say("A haystack."), say("A needle."), { status: 400 }] });
  const host = startHost(app);
  const { sessionId } = await host.run({ prompt: "First" });
  await host.run({ sessionId, prompt: "Second" });
  const { runId } = await host.run({ sessionId, prompt: "Third" });
  await using terminal = await openTerminal(app, { args: ["--session", sessionId] });

  terminal.send("/trajectory");
  await terminal.until(/✗ Third +provider_rejected\n.*Second +finished\n.*First +refused · \w+\n/);
  terminal.type("needs_person");
  await terminal.until(/1 of 1\n.*First[\s\S]*Refused +needs_person/);
  terminal.press("enter");
  await terminal.until(/› ✗ tool\.refused +write: needs_person/);
  terminal.press("left", "ctrl+u");
  terminal.type("NEEDLE");
  await terminal.until(/1 of 1\n.*Second/);
  terminal.press("escape");

  terminal.send(`/trajectory ${runId}`);
  await terminal.until(/run\.settled +provider_rejected/);
  terminal.press("escape");
  terminal.send("/trajectory run_0");
  await terminal.until("There is no run run_0.");
});

test.concurrent("open rows and /trajectory show no id, and Ctrl+Y copies a run's", async () => {
  const ID = /\b[a-z]+_[\da-f]{16}\b|toolu_|\w(Id|Ids)\b/;
  const runIds = ({ raw }) => [/Started (run_\w+)/.exec(raw)[1]];
  const parent = [
    () => call("spawn_subagent", { title: "Trace it", brief: "BRIEF-A" }),
    (request) => call("wait_subagents", { runIds: runIds(request) }),
    () => call("history", { query: "haystack" }),
    ({ results }) => call("history", { runId: /run_\w+/.exec(results[0].text)[0] }),
    () => call("bash", { command: "true" }),
    () => say("Ended."),
  ];
  await using app = await startApp({ script: [say("A haystack.")] });
  await app.run(["earlier"]);
  app.model.play(familyModel((request) => parent.shift()(request)));
  // Tall, so that every detail is on the screen whole.
  await using terminal = await openTerminal(app, { size: [100, 400] });
  terminal.send("go");
  await untilCard(terminal, "Run this command?");
  terminal.press("enter");
  await untilSettled(terminal, "Ended.");
  terminal.press("ctrl+o");
  expect(await terminal.until('Subagent "Trace it": completed')).not.toMatch(ID);

  terminal.send("/trajectory");
  expect(await terminal.until("1 of 2")).not.toMatch(ID);
  terminal.press("down");
  expect(await terminal.until(/Parent +go\n/)).not.toMatch(ID);
  terminal.press("up", "ctrl+y");
  await terminal.until("Copied");
  expect((await app.cli(["runs", "show", terminal.copied[0]])).stdout).toContain("Ended.");
  terminal.press("enter");
  const count = Number(/1 of (\d+)\n.*run\.started/.exec(await terminal.until("run.settled"))[1]);
  for (let at = 1; at <= count; at++) {
    expect(await terminal.until(` ${at} of ${count}\n`)).not.toMatch(ID);
    terminal.press("down");
  }
});

test.concurrent("/agents lists profiles by source, and edits, copies and deletes them", async () => {
  const profile = (description) => `---\ndescription: ${description}\n---\nA role.\n`;
  await using app = await startApp({
    files: {
      ".xingular/agents/critic.md": profile("Old words."),
      ".xingular/agents/broken.md": "---\ntools: [\n---\n",
      ".claude/agents/guest.md": profile("Borrowed."),
    },
  });
  app.write({ "../edit.sh": 'sed s/Old/New/ "$1" > "$1.new" && mv "$1.new" "$1"' });
  const env = { VISUAL: `sh ${app.scratch}/edit.sh`, EDITOR: "false" };
  await using terminal = await openTerminal(app, { env, size: [120, 40] });
  const select = async (name) => {
    terminal.press("ctrl+u");
    terminal.type(name);
    await terminal.until(new RegExp(`/ ${name} [\\s\\S]*› . ${name}`));
    return terminal
      .lines()
      .at(-1)
      .match(/edit|copy|delete/g);
  };

  terminal.send("/agents");
  await terminal.until(
    /This project.*\n.*critic[\s\S]*\.claude.*\n.*guest[\s\S]*Built in[\s\S]*Unreadable.*\n.*broken\.md/,
  );
  expect(await select("guest")).toEqual(["edit", "copy"]);
  expect(await select("critic")).toEqual(["edit", "copy", "delete"]);
  terminal.press("ctrl+e");
  await terminal.until("New words.");

  expect(await select("explorer")).toEqual(["copy"]);
  terminal.press("ctrl+y", "down", "enter");
  terminal.send("bad name");
  await terminal.until("has up to 64 of a-z");
  terminal.press("ctrl+u");
  terminal.send("Scout");
  await terminal.until(/Yours.*\n › +scout/);
  expect(app.read(join(app.xagentHome, "agents/scout.md"))).toContain("Traces the repository");

  const broken = join(app.repo, ".xingular/agents/broken.md");
  expect(await select("broken")).toEqual(["edit", "delete"]);
  terminal.press("ctrl+x");
  await terminal.until("Delete the profile broken?");
  terminal.press("enter");
  await terminal.until("ctrl+x delete");
  expect(existsSync(broken)).toBe(true);
  terminal.press("ctrl+x");
  terminal.send("yes");
  await terminal.until("Deleted broken.");
  expect(existsSync(broken)).toBe(false);
});

test.concurrent("/permissions switches Full Permission on only after a typed yes, and off at once", async () => {
  const outside = (name) => call("write", { path: `../${name}`, content: "" });
  await using app = await startApp({ script: [outside("one"), say("Wrote it."), outside("two")] });
  await using terminal = await openTerminal(app, { size: [40, 20] });
  terminal.send("/permissions");
  await terminal.until(/Full Permission +off/);
  terminal.press("enter");
  await terminal.until("Type yes to go on.");
  terminal.press("enter");
  await terminal.until(/Full Permission +off/);
  terminal.press("enter");
  terminal.send("yes");
  await terminal.until(/Full Permission +on/);
  terminal.press("escape");
  terminal.send("go");
  await untilSettled(terminal, "Wrote it.");
  expect(app.read("../one")).toBe("");

  terminal.send("/permissions");
  terminal.press("enter");
  await terminal.until(/Full Permission +off/);
  terminal.press("escape");
  terminal.send("again");
  await terminal.until("Write outside the workspace?");
});

test.concurrent("a very long patch shows its start, and counts the rest", async () => {
  await using app = await startApp();
  app.write({ dump: "line\n".repeat(6_000) });
  await using terminal = await openTerminal(app);
  terminal.send("/diff");
  await terminal.until("Everything uncommitted");
  terminal.press("enter");
  await terminal.until(/\+6000 -0.* of 5001/s);
  terminal.press("enter", "ctrl+end");
  await terminal.until("1,001 more lines not shown.");
});

test.concurrent("/context and /doctor are about the model that --model names", async () => {
  await using app = await startApp();
  await using terminal = await openTerminal(app, { size: [120, 40], args: ["--model", "lab/qwen"] });
  terminal.send("/context");
  await terminal.until(/of 128,000 tokens/);
  terminal.press("escape");
  terminal.send("/doctor");
  await terminal.until(/model +.*lab\/qwen/);
});

test.concurrent("a run that is continued after /model says which model it keeps", async () => {
  await using app = await startApp({ script: [{ status: 400 }, say("Went on.")] });
  await using terminal = await openTerminal(app, { size: [120, 40] });
  terminal.send("hi");
  await untilSettled(terminal, "400");
  terminal.send("/model lab/qwen");
  await terminal.until("The model is lab/qwen.");
  terminal.send("/continue");
  await terminal.until("A continued run keeps its model, anthropic/");
  await terminal.until("Went on.");
});

test.concurrent("/resume shows each session's outcome, its last message and the branch that it was on", async () => {
  await using app = await startApp({ script: [say("The lexer is mended."), { status: 400 }] });
  app.sh("git switch -qc lexer");
  await app.run(["Mend the lexer"]);
  app.sh("git switch -q main");
  await app.run(["Upgrade it"]);
  await using terminal = await openTerminal(app, { size: [60, 24] });
  terminal.send("/resume");
  await terminal.until(
    /✗ Upgrade it +failed · .*\n +main · You: Upgrade it\n.*✓ Mend the lexer +done · .*\n +lexer · The lexer is mended\./,
  );
  expect(terminal.text()).toMatch(/Outcome +The provider rejected the request/);
});
