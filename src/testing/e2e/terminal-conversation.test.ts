import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { openStore } from "../../store/store.ts";
import { startApp } from "../app.ts";
import { seedLongSession } from "../long-session.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { openTerminal, SIZES, untilCard } from "../terminal.ts";
import { filler, isSummaryRequest } from "../worker-model.ts";

const [ORANGE, BLUE] = [0xf59a4a, 0x6cb0f5];
const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";
const checklist = (...statuses) => [
  "checklist_write",
  { items: statuses.map((status, at) => ({ text: `Step ${at}`, status })) },
];
const statusLine = (terminal) => terminal.text().split(/─\n/).at(-1);
const idle = (terminal, text) =>
  terminal.until((screen) => screen.includes(text) && !screen.includes("esc interrupts"));

test.concurrent.each(SIZES)(
  "at %ix%i, a run goes from the welcome to its answer, and resumes as it was",
  async (...size) => {
    const answer = "It is **fixed**:\n\n```ts\nconst minutes = 60;\n```";
    await using app = await startApp({
      files: { "a.ts": "const minutes = 6;\n" },
      script: [
        calls(checklist("in_progress", "pending"), ["bash", { command: `echo so-$((1+1))-far; ${UNTIL_GO}` }]),
        {
          reasoning: "A private thought.",
          ...calls(checklist("done", "done"), ["edit", { path: "a.ts", old_string: "6", new_string: "60" }]),
        },
        { text: answer, chunkChars: 5, usage: { input: 250_000, output: 0 } },
      ],
    });
    await using terminal = await openTerminal(app, { size, args: ["--auto", "--effort", "high"] });
    expect(terminal.text()).toMatch(
      /▀██▄ {3}▄██▀[\s\S]*A G E N T\n\n.*What shall[\s\S]*claude-sonnet-5-5[\s\S]*high effort[\s\S]*\/help/,
    );
    expect(["▀██▄", "A G E N T", "/help"].map((text) => terminal.cell(text).getFgColor())).toEqual([
      ORANGE,
      BLUE,
      BLUE,
    ]);

    terminal.send("fix it");
    expect(await terminal.until("│ so-2-far")).toMatch(/Working.*\n {2}▸ Step 0\n {2}○ Step 1\n─/);
    terminal.send("and keep the name");
    await terminal.until("and keep the name · waiting");
    app.write({ go: "" });
    await idle(terminal, "25% context");
    expect(app.model.requests[1].newText).toContain("and keep the name");
    expect(statusLine(terminal).replace(/\s+/g, " ")).toMatch(
      /claude-sonnet-5-5 · high · auto[ ·]+25% context · \$0\.\d\d .*repo · main/,
    );

    function expectEnd({ text, cell }) {
      expect(text()).toMatch(
        /✓ Edit a\.ts {2}\+1 -1\n {2}1 - const minutes = 6;\n {2}1 \+ const minutes = 60;\n\n {2}It is fixed:\n\n {3}const/,
      );
      expect(text()).not.toMatch(/Step 1|private|so-2-far/);
      expect(cell("- const").getBgColor()).not.toBe(cell("+ const").getBgColor());
      expect([cell("fixed").isBold(), cell("60;").isFgRGB(), cell("minutes").isFgDefault()].map(Boolean)).toEqual([
        true,
        true,
        true,
      ]);
    }
    expectEnd(terminal);
    terminal.click("Thought");
    await terminal.until("A private thought.");

    terminal.press("ctrl+d");
    const [, sessionId] = /--session (\w+)/.exec((await terminal.until("To resume")).replaceAll("\n", ""));
    await using resumed = await openTerminal(app, { size, args: ["--session", sessionId] });
    expectEnd(resumed);
    expect(statusLine(resumed)).toContain("25% context");
    resumed.press("ctrl+o", "ctrl+home");
    await resumed.until(/› fix it[\s\S]*│ so-2-far/);
  },
);

test.concurrent("refusals, retries, compactions and endings are said in words, and a stopped run offers Continue", async () => {
  const turns = [
    { text: "A false start", chunkChars: 3, chunkDelayMs: 20, fault: { afterEvents: 6, kind: "reset" } },
    call("write", { path: "a.txt", content: "" }),
    { status: 400, message: "No such thing." },
    { text: "Half a thought. ", fault: { afterEvents: 3, kind: "silence" } },
    say(`<proposed_plan>\n# The plan\n${filler(60_000)}\nLong.\n</proposed_plan>`),
    say("Short."),
  ];
  await using app = await startApp({
    script: (request) => (isSummaryRequest(request) ? say("SUMMARY") : turns.shift()),
  });
  await using terminal = await openTerminal(app, { size: [120, 40], args: ["--plan", "go"] });
  const failed = await terminal.until(" Continue  enter");
  expect(failed).toMatch(
    /! Retrying in [\s\S]*⊘ Write a\.txt {2}refused in plan mode[\s\S]*✗ The provider rejected the request[\s\S]*No such thing/,
  );
  expect(failed).not.toContain("A false");
  {
    await using resumed = await openTerminal(app, { size: [120, 40], args: ["--continue"] });
    expect(resumed.text()).toMatch(
      /refused in plan mode[\s\S]*The provider rejected the request[\s\S]* Continue {2}enter · in plan mode/,
    );
  }

  terminal.press("enter");
  await terminal.until("Half a thought");
  terminal.press("escape");
  await terminal.until(/■ Interrupted.*\s+Continue /);
  terminal.click("Continue  enter");
  await untilCard(terminal, "Plan ready");
  expect(terminal.text()).not.toContain("proposed_plan");
  terminal.press("escape", "shift+tab");
  terminal.send("less");
  await idle(terminal, "Short.");
  terminal.send("/compact");
  await terminal.until("The earlier history was summarised to make room");
});

test.concurrent("a reply that was cut off is there when its session is resumed, and one that was retried is not", async () => {
  await using app = await startApp({
    script: [
      { ...call("ls", {}), text: "Looking." },
      { text: "A false start", chunkChars: 3, fault: { afterEvents: 6, kind: "reset" } },
      { text: "Half a thought. ", fault: { afterEvents: 3, kind: "silence" } },
    ],
  });
  await using terminal = await openTerminal(app, { args: ["go"] });
  await terminal.until("Half a thought");
  terminal.press("escape");
  await terminal.until("Interrupted");
  await using resumed = await openTerminal(app, { args: ["--continue"] });
  expect((await resumed.until("Interrupted")).match(/Looking|A f|Half a thought|Interrupted/g)).toEqual([
    "Looking",
    "Half a thought",
    "Interrupted",
  ]);
});

test.concurrent("a long session is scrolled, searched and copied from, to its very start", async () => {
  await using app = await startApp({ script: [say("Yes."), { text: "word ".repeat(400), chunkChars: 100 }] });
  await using terminal = await openTerminal(app, { args: ["--session", await seedLongSession(app, 120)] });
  expect(terminal.text()).toContain("Answer 120.");

  // Across the edge of what was first read, and many edges of what is mounted.
  const seen = new Set();
  for (let pages = 0; pages < 500 && !seen.has(65); pages++) {
    const before = terminal.text();
    terminal.press("pageUp");
    for (const [, turn] of (await terminal.until((screen) => screen !== before)).matchAll(/Question (\d+)/g))
      seen.add(+turn);
  }
  expect(Array.from({ length: 55 }, (_, at) => 65 + at).filter((turn) => !seen.has(turn))).toEqual([]);

  const top = terminal.lines().slice(0, 15);
  await app.run(["--continue", "More from elsewhere."]);
  await terminal.until("% context");
  expect(terminal.lines().slice(0, 15)).toEqual(top);

  terminal.press("ctrl+s");
  terminal.type("OUTPUT-7.");
  await terminal.until(/│ output-7\.[\s\S]*1 of 1/);
  expect(terminal.cell("output-7.").isInverse()).toBeTruthy();
  terminal.press("ctrl+u");
  terminal.type("question 11");
  await terminal.until(/Question 119\.[\s\S]*1 of 11/);
  terminal.press("enter", "up");
  await terminal.until(/Question 117\.[\s\S]*3 of 11/);
  terminal.press("escape", "ctrl+home");
  await terminal.until("The very first request.");

  const from = terminal.find("very first");
  terminal.drag(from, { row: terminal.find("Yes.").row, column: 5 });
  expect(await eventually(() => terminal.copied[0])).toBe("very first request.\n\n  Yes.");
  terminal.wheel("down");
  terminal.press("ctrl+end");
  await terminal.until((screen) => screen.includes("word word") && !screen.includes("for the latest"));
});

test.concurrent("nothing that weakens the boundary can be overlooked", async () => {
  await using app = await startApp({
    script: [{ hang: true }],
    config: { productName: "Hi" },
    env: { XAGENT_SANDBOX: "reduced" },
  });
  app.sh("git switch -q -c topic/x");
  await using terminal = await openTerminal(app, {
    size: [40, 20],
    scheme: "light",
    args: ["--effort", "low", "--full-permission"],
  });
  expect(statusLine(terminal)).toMatch(/low[\s·]+Full Permission[\s·]+Reduced sandbox[\s\S]*topic\/x/);
  expect(["Full Permission", "Reduced"].map((text) => !!terminal.cell(text).isInverse())).toEqual([true, true]);
  expect(terminal.text()).toContain("███     ███ ▀█████████▀");
  await terminal.until(() => terminal.cell("/help").getFgColor() === 0x1a66c2);

  terminal.send("go");
  await terminal.until("Working");
  terminal.press("shift+tab");
  await terminal.untilGone("Full Permission");

  await using bare = await openTerminal(app, { env: { XAGENT_SANDBOX: "none" } });
  expect(bare.cell("No sandbox").isInverse()).toBeTruthy();
});

test.concurrent("fast mode shimmers after the model and the effort", async () => {
  await using app = await startApp();
  // No method turns it on for the scripted server, which is not a provider's own.
  const { sessionId } = JSON.parse((await app.cli(["rpc", "sessions", "create", '{"cwd":"."}'])).stdout);
  const store = openStore(join(app.xagentHome, "state"), (text) => text);
  store.entries.append(sessionId, null, { kind: "settings", settings: { fastMode: true, effort: "low" } });
  store.close();
  await using terminal = await openTerminal(app, { args: ["--session", sessionId] });
  await terminal.until("claude-sonnet-5-5 · low · ⚡ fast · ask");
  const looks = new Set();
  await eventually(() => {
    terminal.type(" ");
    return looks.add(`${terminal.cell("fast ·").getFgColor()} ${terminal.cell("fast ·").isBold()}`).size >= 3;
  });

  await using refused = await openTerminal(app, { args: ["--fast"] });
  expect(await refused.until("Fast mode is off.")).not.toContain("⚡");
});

test.concurrent("it notifies of a decision and of a long run's end, unless it is in front", async () => {
  const write = call("write", { path: "a", content: "" });
  await using app = await startApp({ script: [write, say("One."), write, say("Two."), { hang: true }] });
  await using terminal = await openTerminal(app);
  const notices = (of) =>
    of
      .raw()
      .split("\x1b]9;")
      .slice(1)
      .map((rest) => rest.split("\x07\x07")[0]);
  for (const answer of ["One.", "Two."]) {
    terminal.send("go");
    await untilCard(terminal, "Allow");
    terminal.press("enter");
    await idle(terminal, answer);
    terminal.type("\x1b[I");
  }
  expect(notices(terminal)).toEqual(["xagent: An approval is waiting"]);

  const elsewhere = app.start(["Work for hours."]);
  const { sessionId } = await elsewhere.until("run.started");
  using store = new Database(join(app.xagentHome, "state/xagent.db"));
  store.run("PRAGMA busy_timeout = 9000");
  store.run("UPDATE events SET json = json_set(json, '$.at', ?) WHERE session_id = ?", [
    new Date(Date.now() - 7_260_000).toISOString(),
    sessionId,
  ]);
  await using watching = await openTerminal(app, { args: ["--session", sessionId] });
  await watching.until("Working · 2h 1m");
  elsewhere.child.kill("SIGTERM");
  await watching.until("Interrupted · after 2h 1m");
  expect(notices(watching)).toEqual(["xagent: Interrupted"]);
});
