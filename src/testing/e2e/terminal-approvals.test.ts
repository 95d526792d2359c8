import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, SIZES, untilCard, untilSettled } from "../terminal.ts";

const bash = (command, more = {}) => call("bash", { command, ...more });
const lastResult = (app) => app.model.requests.at(-1).results[0].text;

test.concurrent.each(SIZES)(
  "at %ix%i, a long command can be read to its end, and denied with a note",
  async (...size) => {
    const steps = Array.from({ length: 60 }, (_, step) => `echo step-${step}.`);
    const long = `echo ${"a-long-word ".repeat(12)}&& touch ran`;
    const command = ["echo \x1b]0;title\x07 \r \u202e \u200b", long, ...steps].join("\n");
    await using app = await startApp({ script: [bash(command), say("Understood.")] });
    await using terminal = await openTerminal(app, { size });
    terminal.send("go");
    await untilCard(terminal, "Run this command?");

    const top = terminal.find("Run this command?").row + 1;
    const body = () => terminal.lines().slice(top, terminal.find("› 1 Allow").row - 1);
    const unwrapped = body()
      .map((line) => line.slice(2, -2).trimEnd())
      .join("\n")
      .replaceAll("\n↪ ", "");
    expect(unwrapped).toStartWith(`$ echo \\u{1b}]0;title\\u{7} \\u{d} \\u{202e} \\u{200b}\n  ${long}`);
    expect(terminal.raw()).not.toContain("\x1b]0;title");

    const menu = terminal.find("› 1 Allow");
    const read = [...body()];
    for (let pages = 0; pages < 100 && !/–(\d+) of \1$/m.test(terminal.text()); pages++) {
      const place = /\d+–\d+ of/.exec(terminal.text())[0];
      terminal.press("pageDown");
      await terminal.untilGone(` ${place}`);
      read.push(...body());
    }
    expect(steps.filter((step) => !read.join().includes(step))).toEqual([]);
    expect(terminal.find("› 1 Allow")).toEqual(menu);
    terminal.press("ctrl+home");
    await terminal.until(/ 1–\d+ of/);

    terminal.press("down", "down", "down", "down");
    terminal.send("use make");
    await terminal.until("Understood.");
    expect(lastResult(app)).toContain("The person denied this call: use make");
    expect(existsSync(join(app.repo, "ran"))).toBe(false);
  },
);

test.concurrent("a yes is remembered until /permissions revokes it, and never for a call outside", async () => {
  const edit = (from, to) => call("edit", { path: "a.txt", old_string: from, new_string: to });
  await using app = await startApp({
    files: { "a.txt": "one\n-- two\n" },
    script: [
      call("read", { path: "a.txt" }),
      edit("-- two", "three"),
      edit("three", "four"),
      call("write", { path: "../outside.txt", content: "x\n" }),
      say("Edited."),
      edit("four", "five"),
    ],
  });
  await using terminal = await openTerminal(app);
  terminal.send("go");
  expect(await untilCard(terminal, "Make this change?")).toContain("  a.txt\n  1   one\n  2 - -- two\n  2 + three\n");
  terminal.press("down", "down");
  await terminal.until("enter allows all edits, but no commands");
  terminal.press("right");
  terminal.send("keep it short");

  expect(await untilCard(terminal, "Write outside the workspace?")).toMatch(/1 Allow once\n +2 Deny/);
  expect(app.read("a.txt")).toBe("one\nfour\n");
  expect(app.model.requests[2].newText).toContain("keep it short");
  terminal.click("Allow");
  await untilSettled(terminal, "Edited.");
  expect(app.read("../outside.txt")).toBe("x\n");

  terminal.send("/permissions");
  await terminal.until(/Remembered for this session\n +✓ edits/);
  terminal.press("down", "ctrl+x");
  await terminal.until("No approval is remembered.");
  terminal.press("escape");
  terminal.send("again");
  await terminal.until("Make this change?");
});

test.concurrent("a draft keeps the keys, and is still there after the answer", async () => {
  const typed = Promise.withResolvers();
  const script = [bash("touch ran"), say("Ran it.")];
  await using app = await startApp({ script: () => typed.promise.then(() => script.shift()) });
  await using terminal = await openTerminal(app, { size: [40, 20] });
  terminal.send("go");
  await terminal.until("esc interrupts");
  terminal.type("also the");
  await terminal.until("also the");
  typed.resolve();
  await terminal.until("tab moves the keys here");
  terminal.send(" docs");
  await untilCard(terminal, "Run this command?");
  expect(existsSync(join(app.repo, "ran"))).toBe(false);

  terminal.type("yes 1");
  await terminal.until("› yes 1");
  terminal.press("tab");
  await untilCard(terminal, "Run this command?");
  terminal.press("enter");
  expect(await terminal.until("Ran it.")).toContain("› yes 1");
  expect(app.model.requests[1].newText).toContain("also the docs");
  expect(existsSync(join(app.repo, "ran"))).toBe(true);
});

test.concurrent("a repeated Enter answers one approval, and the next goes when another client answers it", async () => {
  const worker = (name) => ["spawn_subagent", { title: `Job ${name}`, brief: `BRIEF-${name}`, agent: "worker" }];
  const touching = (name) => [bash(`touch ${name}`), say("Reported.")];
  await using app = await startApp({
    script: familyModel(
      [calls(worker("A"), worker("B")), call("wait_subagents"), ...Array(3).fill(say("Both ended."))],
      {
        "BRIEF-A": touching("A"),
        "BRIEF-B": touching("B"),
      },
    ),
  });
  await using terminal = await openTerminal(app);
  terminal.send("go");
  const [, first] = /1 of 2 · worker: Job (\w)/.exec(await untilCard(terminal, "1 of 2 · worker"));
  const second = first === "A" ? "B" : "A";
  terminal.press("enter", "enter", "enter");
  await untilCard(terminal, `Run this command? · worker: Job ${second}`);

  const host = startHost(app);
  const [{ sessionId }] = (await host.call("sessions.list", {})).sessions;
  const { pending } = await host.call("decisions.wait", { sessionId });
  expect(pending.map(({ action }) => action.command)).toEqual([`touch ${second}`]);
  await host.call("decisions.answer", { decisionId: pending[0].decisionId, allow: false });
  expect(await terminal.until("Both ended.")).not.toContain("Run this command?");
  expect(app.sh("ls")).toBe(`${first}\n`);
});

test.concurrent("another process's approval is there when its session is opened, and waits behind a page", async () => {
  await using app = await startApp({
    script: ["one", "two"].map((name) => ({ ...bash(`touch ${name}`), usage: { input: 2_000 } })),
  });
  const host = startHost(app);
  const { sessionId, runId } = await host.start({ attended: true });
  const { decisionId } = await host.decision();
  await using terminal = await openTerminal(app, { args: ["--session", sessionId] });
  await untilCard(terminal, "$ touch one");
  terminal.send("/usage");
  await terminal.until(/By model[\s\S]*The run is waiting for you/);

  await host.call("decisions.answer", { decisionId, allow: true });
  await terminal.until("4,000 in");
  await host.decision(1);
  terminal.press("escape");
  await untilCard(terminal, "$ touch two");
  terminal.press("escape");
  expect((await host.call("runs.wait", { runId })).terminalCode).toBe("aborted");
  await terminal.untilGone("Run this command?");
  expect(app.sh("ls")).toBe("one\n");
});

test.concurrent("the checklist stands apart from the call that waits", async () => {
  const list = call("checklist_write", { items: [{ text: "Step one", status: "in_progress" }] });
  await using app = await startApp({
    script: [{ ...list, text: "Fills the screen.\n\n".repeat(10) }, call("bash", { command: "touch a" })],
  });
  await using terminal = await openTerminal(app, { size: [40, 20] });
  terminal.send("go");
  expect(await untilCard(terminal, "Allow")).toContain("? Run touch a\n\n  ▸ Step one\n");
});

test.concurrent("a narrow card says all that a remembered yes covers", async () => {
  await using app = await startApp({ script: [bash("touch a")] });
  await using terminal = await openTerminal(app, { size: [60, 20] });
  terminal.send("go");
  await untilCard(terminal, "Run this command?");
  terminal.press("down");
  await terminal.until(/\$ touch a.*enter allows all edits and sandboxed commands here, in\s+runs that you attend\n/s);
  const deny = terminal.find("Deny");
  terminal.click("Deny");
  await terminal.until("enter denies");
  expect(terminal.find("Deny")).toEqual(deny);
});
