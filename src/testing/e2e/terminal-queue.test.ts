import { expect, test } from "bun:test";
import { API_KEY, startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { openTerminal, untilSettled } from "../terminal.ts";

/** A request that ends in "hold" waits for `answer`. Any other is answered at once. */
async function holdingApp() {
  const held = [];
  const app = await startApp({
    files: { "a.txt": "ATTACHED" },
    script: ({ newText, index }) =>
      newText.endsWith("hold") ? new Promise((resolve) => held.push(resolve)) : say(`Reply ${index}.`),
  });
  const answer = async (turn) => (await eventually(() => held.shift()))(turn);
  return Object.assign(app, { answer, asked: () => app.model.requests.map(({ newText }) => newText) });
}

async function hold(terminal) {
  terminal.send("hold");
  await terminal.until("tab queues");
}

async function queue(terminal, text, key = "tab") {
  terminal.type(text);
  await terminal.until(`› ${text}`);
  terminal.press(key);
  await terminal.until((screen) => screen.includes("↑ edits") && !screen.includes(`› ${text}`));
}

test.concurrent("what is queued can be edited or dropped, and is sent in order after the run", async () => {
  await using app = await holdingApp();
  await using terminal = await openTerminal(app, { size: [60, 24] });
  await hold(terminal);
  await queue(terminal, "read @a.txt first");
  await terminal.until("1 queued");
  terminal.press("up");
  await terminal.until("› read @a.txt first");
  terminal.type(", please\t");
  await terminal.until("↳ read @a.txt first, please");
  await queue(terminal, "unwanted");
  await queue(terminal, "!echo sum-$((2+3)); false", "enter");
  await queue(terminal, "/compact now", "enter");
  await queue(terminal, "last");
  await terminal.until("5 queued");
  terminal.press("up");
  await terminal.until("What is sent after the run");
  terminal.press("up", "up", "up", "ctrl+x");
  await terminal.until(/\d of 4/);
  terminal.press("escape");
  await terminal.until("4 queued");
  expect(app.asked()).toHaveLength(1);

  await app.answer(say("Held."));
  await terminal.until(/› last[\s\S]*Reply \d\./);
  expect(app.asked()[1]).toMatch(/read @a\.txt first, please[\s\S]*ATTACHED/);
  expect(app.asked().join()).not.toContain("unwanted");
  expect(terminal.text()).toMatch(/sum-5[\s\S]*summarise[\s\S]*› last/);
});

test.concurrent("an edited message keeps its place, and a drop selects its neighbour", async () => {
  await using app = await holdingApp();
  await using terminal = await openTerminal(app, { size: [60, 20] });
  await hold(terminal);
  for (const text of ["one", "two", "three", "four"]) await queue(terminal, text);
  await terminal.until("4 queued");
  terminal.press("up");
  await terminal.until("4 of 4");
  terminal.press("ctrl+x");
  await terminal.until("3 of 3");
  terminal.press("up", "enter");
  await terminal.until(/2 queued\n─+\n› two/);
  terminal.type(" more");
  await terminal.until("› two more");
  terminal.press("tab");
  await terminal.until(/↳ one\n +↳ two more\n +↳ three\n/);
  await queue(terminal, "five");
  expect(await terminal.until("4 queued")).toMatch(/↳ one\n +↳ two more\n +↳ three\n/);
});

test.concurrent("the queue outlasts an interrupt, a failure and a killed terminal", async () => {
  await using app = await holdingApp();
  {
    await using terminal = await openTerminal(app, { size: [60, 24] });
    await hold(terminal);
    await queue(terminal, "then hold");
    await queue(terminal, "precious");
    await eventually(() => app.asked().length === 1);
    terminal.press("escape");
    await terminal.until("2 queued, not sent");
    await app.answer(say("Too late."));
    terminal.send("!echo sum-$((2+3))");
    await terminal.until(/sum-5[\s\S]*2 queued, not sent/);
    terminal.press("tab");
    await app.answer({ status: 400 });
    await terminal.until("1 queued, not sent");
  }
  await using terminal = await openTerminal(app, { args: ["--continue"] });
  await terminal.until(/↳ precious\n.*1 queued, not sent/);
  expect(app.asked()).toHaveLength(2);
  terminal.press("tab");
  await untilSettled(terminal, "Reply 2.");
  expect(app.asked()[2]).toEndWith("precious");
});

test.concurrent("a run that is kept takes its queue along, and a second terminal sends nothing twice", async () => {
  await using app = await holdingApp();
  await using left = await openTerminal(app);
  await hold(left);
  await queue(left, `!echo ${API_KEY} > made`, "enter");
  expect(left.text()).not.toContain(API_KEY);
  await queue(left, "one");
  await queue(left, "two");
  left.press("ctrl+d");
  await left.until("Keep it running");
  left.press("enter");
  await left.until("Queued: 3 messages, sent when the run has finished");
  await app.answer(say("Held."));
  await eventually(() => app.asked().length === 3 && app.owners().length === 0);
  expect(app.asked().slice(1).join()).toMatch(/> made[\s\S]*one,two$/);
  expect(app.read("made")).toBe(`${API_KEY}\n`);

  await using first = await openTerminal(app, { args: ["--continue"] });
  await hold(first);
  await queue(first, "three");
  await queue(first, "four");
  await using second = await openTerminal(app, { args: ["--continue"] });
  await second.until("2 queued");
  await app.answer(say("Held."));
  await Promise.all([first, second].map((terminal) => untilSettled(terminal, "Reply 5.")));
  expect(app.asked().slice(4)).toEqual(["three", "four"]);
});

test.concurrent("what is queued behind /new goes to the new session", async () => {
  await using app = await holdingApp();
  await using terminal = await openTerminal(app);
  await hold(terminal);
  terminal.type("/new");
  await terminal.until("Start a new session");
  terminal.press("tab");
  await terminal.until("↳ /new");
  await queue(terminal, "afresh");
  await app.answer(say("Held."));
  await untilSettled(terminal, "Reply 1.");
  expect(app.model.requests[1].messages.map(({ role }) => role)).toEqual(["user"]);
});
