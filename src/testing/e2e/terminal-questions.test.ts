import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { openTerminal, SIZES, untilCard } from "../terminal.ts";

const PLAN = say("<proposed_plan>\n# Add a cache\nKeep the last answers.\n</proposed_plan>");

/** As large as a sketch may be, with a word in each corner. */
const row = (left, right) => `| ${left.padEnd(38)}${right.padStart(38)} |`;
const LARGE = [
  `+--- Inbox ${"-".repeat(68)}+`,
  row("**NW**", "NE"),
  ...Array(18).fill(row("", "")),
  row("SW", "<b>SE"),
  `+${"-".repeat(78)}+`,
  "---",
  "a + b | c",
].join("\n");

const words = (letter, count) => Array.from({ length: count }, (_, at) => `${letter}${at}`).join(" ");
const QUESTIONS = [
  {
    label: "Layout",
    question: "Which layout?",
    choices: [
      { label: "Wide", description: "Two panes", uiSketch: LARGE },
      { label: "Narrow", description: "One pane", uiSketch: "+------+\n| only |\n+------+" },
    ],
  },
  {
    label: "Stores",
    question: "Which stores?",
    multi: true,
    choices: [
      { label: words("k", 14), description: words("d", 30) },
      { label: "日本語", description: "\x1b[31mwide" },
      { label: "Long", description: words("e", 400) },
      { label: "Also", description: words("f", 400) },
      { label: "Last", description: "the end" },
    ],
  },
];

async function asked(questions, options = {}) {
  const stack = new AsyncDisposableStack();
  const app = stack.use(await startApp({ script: [call("ask_user", { questions }), PLAN] }));
  const terminal = stack.use(await openTerminal(app, options));
  terminal.send("/plan a cache");
  await untilCard(terminal, questions[0].question);
  const answer = () => terminal.until("Plan ready").then(() => app.model.requests[1].results[0].text);
  return Object.assign(stack, { terminal, answer });
}

test.concurrent.each(SIZES)(
  "at %ix%i, questions keep their columns, and all of them can be reached",
  async (...size) => {
    await using session = await asked(QUESTIONS, { size });
    const { terminal } = session;
    const [width] = size;
    const pan = (key) => terminal.press(...Array(24).fill(key));

    expect(terminal.text()).toMatch(/╭─+╮\n│ ┌─── Inbox ─+┐? +[│▸]\n│ │ \*\*NW\*\* /);
    pan("shift+right");
    await terminal.until("NE │");
    pan("shift+down");
    await terminal.until(`├${"─".repeat(width - 2)}┤`);
    expect(terminal.text()).toContain("<b>SE │");
    pan("shift+left");
    await terminal.until("│ a + b | c ");
    expect(terminal.text()).toContain("│ SW ");

    terminal.hover("Narrow");
    expect((await terminal.until("│ only │")).match(/╭/g)).toHaveLength(1);
    terminal.press("down", "right");
    await terminal.until("Which stores?");

    const label = Math.floor((width - 2 - 6) / 3);
    const top = terminal.find("k0").row;
    const first = terminal.lines().slice(top, terminal.find("日本語").row);
    const cell = (from, to) => first.flatMap((line) => line.slice(from, to).trimEnd() || []).join(" ");
    expect([cell(0, 6), cell(6, 6 + label), cell(6 + label, 8 + label), cell(8 + label, width - 2)]).toEqual([
      "› 1 □",
      words("k", 14),
      "",
      words("d", 30),
    ]);
    expect(terminal.find("wide")).toEqual({ row: terminal.find("日本語").row, column: 8 + label });

    const fixed = () => ["Layout", "Stores", "Submit", "Dismiss"].map(terminal.find);
    const before = fixed();
    for (const [key, shows, hides] of [
      ["pageDown", /e\d+/, "Which stores?"],
      ["pageUp", "Which stores?", "the end"],
      ["ctrl+end", "the end", "k0"],
      ["ctrl+home", "Which stores?", "the end"],
    ]) {
      terminal.press(key);
      await terminal.untilGone(hides);
      await terminal.until(shows);
      expect(fixed()).toEqual(before);
    }
    terminal.type("2");
    terminal.press("down", "down", "down", "down", "space");
    await terminal.until(/› \d ■ Last +the end/);
    terminal.press("down");
    terminal.send("and a file");

    await terminal.until(/› \d ○ Narrow/);
    terminal.type("2");
    expect(await session.answer()).toMatch(/Narrow[\s\S]*日本語[\s\S]*Last[\s\S]*and a file/);
  },
);

test.concurrent("what was chosen survives a resize, and the mouse can answer", async () => {
  await using session = await asked([QUESTIONS[0]], { size: [120, 40] });
  const { terminal } = session;
  terminal.click("Narrow");
  await terminal.until("● Narrow");
  terminal.resize(40, 20);
  await terminal.until(/^╭─{38}╮\n│ ┌──────┐/m);
  terminal.click("Submit");
  expect(await session.answer()).toContain("Narrow");
});

test.concurrent("Esc leaves the questions unanswered, and the run goes on", async () => {
  await using session = await asked(QUESTIONS);
  session.terminal.press("escape");
  expect(await session.answer()).toMatch(/unanswered|dismissed/);
});

test.concurrent("a plan can be revised, is offered again on resuming, and is implemented outside plan mode", async () => {
  const smaller = say("<proposed_plan>\n# Add a small cache\n</proposed_plan>");
  const write = call("write", { path: "cache.ts", content: "" });
  await using app = await startApp({ script: [PLAN, smaller, write, say("Implemented.")] });
  {
    await using terminal = await openTerminal(app, { size: [40, 20] });
    // This passes `auto`, which must not become the first choice.
    terminal.press("shift+tab", "shift+tab");
    await terminal.until("· plan");
    terminal.send("a cache");
    expect(await untilCard(terminal, "Plan ready")).toMatch(
      /Add a cache[\s\S]*› 1 Implement in ask mode\n {2}2 Implement in auto mode\n {2}3 Revise\n {2}4 Dismiss/,
    );
    terminal.press("down", "down");
    terminal.send("make it smaller");
    expect((await untilCard(terminal, "Add a small cache")).match(/Add a small cache/g)).toHaveLength(1);
    expect(app.model.requests[1].newText).toContain("make it smaller");
    terminal.type("4");
    expect(await terminal.untilGone("Plan ready")).toContain("Add a small cache");
    expect(app.model.requests).toHaveLength(2);
  }
  await using terminal = await openTerminal(app, { args: ["--continue"] });
  await untilCard(terminal, "Plan ready");
  terminal.type("2");
  expect(await terminal.until("Implemented.")).not.toContain("Plan ready");
  expect(app.read("cache.ts")).toBe("");
});

test.concurrent("a blocked plan and an invalid one say so, and offer nothing to implement", async () => {
  const blocked = say(`Findings first.${"\n\nMore.".repeat(20)}\n<plan_blocked>The spec is missing.</plan_blocked>`);
  await using app = await startApp({ script: [blocked, say("Hmm."), say("Hmm.")] });
  await using terminal = await openTerminal(app, { size: [60, 24] });
  terminal.send("/plan a cache");
  const first = await untilCard(terminal, "Planning is blocked");
  expect(first).toMatch(/Planning is blocked ─+\n {2}The spec is missing\./);
  terminal.press("ctrl+home");
  await terminal.until("Findings first.");
  terminal.send("/usage");
  await terminal.until("By model");
  terminal.press("escape");
  await untilCard(terminal, "Planning is blocked");
  terminal.send("it is in docs");
  const second = await untilCard(terminal, "The reply is not a complete plan");
  expect(first + second).not.toContain("Implement");
  expect(app.model.requests[1].newText).toContain("it is in docs");
});
