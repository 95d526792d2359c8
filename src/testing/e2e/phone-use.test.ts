/** The phone under real fingers, reloads and second tabs. To see it: SCREENSHOTS=<folder> npm test -- phone */
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { startApp } from "../app.ts";
import { lacksChromium, launchChromium } from "../chromium.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { openPhone } from "../phone.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const PROSE = "These words are prose, and so they go on well past the edge of a phone's narrow screen.";
const STALLS = { fault: { afterEvents: 3, kind: "pings" }, chunkChars: 10 };
const plan = (text) => `<proposed_plan>\n# A plan\n## Steps\n1. ${text}\n</proposed_plan>`;
const echo = ({ newText }) => say(`Re: ${newText.split("\n").at(-1)}`);

let browser, app, host;

/** A new session of the shared app, with a phone paired to it. */
async function session(script) {
  app.model.play(script);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  const call = (method, params) => host.call(method, { sessionId, ...params });
  const phone = await openPhone(browser, (await call("remote.start", { bind: "127.0.0.1" })).url);
  const confirm = async () => {
    const { requestId } = await eventually(async () => (await call("remote.status")).request);
    await call("remote.confirm", { requestId, allow: true });
    await phone.shows("Connected");
  };
  await confirm();
  const runs = () => host.of("run.started").filter((run) => run.sessionId === sessionId && !run.parentRunId);
  return { ...phone, call, confirm, runs };
}

/** Two taps on one spot, the second as soon as the page has reacted to the first. */
async function doubleTap({ page, button }, name, reacted) {
  const { x, y, width, height } = await button(name).boundingBox();
  await button(name).tap();
  await reacted();
  await page.touchscreen.tap(x + width / 2, y + height / 2);
}

describe.skipIf(lacksChromium)("a phone in use", () => {
  beforeAll(async () => {
    [browser, app] = await Promise.all([launchChromium(), startApp({ files: { "notes.md": `${PROSE}\n` } })]);
    host = startHost(app);
  });
  afterAll(() => Promise.all([browser?.close(), app?.[Symbol.asyncDispose]()]));

  test("the check's state is shown, and opens to its output and the tests that changed", async () => {
    const phone = await session([say("Done."), call("bash", { command: "touch a.test.js" }), say("Done now.")]);
    await phone.call("sessions.run", { prompt: "Add a test", permission: "auto", until: "ls a.test.js" });
    await phone.shows("The check failed (exit 2)");
    await phone.shows("tests or packages changed");
    await phone.page.locator("summary", { hasText: "Check passed" }).tap();
    await phone.shows("$ ls a.test.js");
    await phone.screenshot("check");
  });

  test("Plan stays with the draft, and a plan message waits for a run of its own, also with the phone away", async () => {
    const ordinary = Promise.withResolvers();
    const turns = [ordinary.promise, call("write", { path: "planned.txt", content: "x" }), say(plan("Only planned."))];
    await using phone = await session(() => turns.shift());
    const { page } = phone;
    await phone.call("sessions.send", { prompt: "Ordinary work." });
    await phone.shows("Working");
    await phone.tap("Plan");
    await phone.message.fill("Plan a rewrite.");

    // A new tab has nothing of this one but what outlives its closing.
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await tab.getByRole("button", { name: "Plan", pressed: true }).waitFor();
    expect(await tab.getByRole("textbox").inputValue()).toBe("Plan a rewrite.");
    await page.reload();
    await phone.tap("Send");
    await eventually(async () => (await tab.getByRole("textbox").inputValue()) === "");
    await tab.close();
    await phone.shows("Queued for a plan after this run");
    await phone.screenshot("queued");

    // It holds up no other message.
    await phone.tap("Plan");
    await phone.send("Be brief.");
    await phone.shows("Queued for the next step");
    turns.unshift(say("Brief."));
    phone.proxy.cut();
    ordinary.resolve(say("Worked."));
    const { runId } = await eventually(() => phone.runs()[1]);
    await host.call("runs.wait", { runId });
    phone.proxy.network.isDown = false;
    await page.reload();
    await phone.shows("Only planned.");
    await eventually(() => page.evaluate(() => localStorage.outbox === "[]"));
    expect(phone.runs().map(({ request, pins }) => [request, pins.plan])).toEqual([
      ["Ordinary work.", false],
      ["Plan a rewrite.", true],
    ]);
    expect([existsSync(`${app.repo}/planned.txt`), (await phone.call("sessions.settings")).plan]).toEqual([
      false,
      false,
    ]);
  });

  test("a double tap stops and dismisses nothing, answers outlive a reload, and a choice can be cleared", async () => {
    const question = (label, ...choices) => ({
      label,
      question: `${label}?`,
      choices: choices.map((label) => ({ label })),
    });
    await using phone = await session([
      call("ask_user", { questions: [question("Colour", "Red", "Blue"), question("Size", "Small", "Large")] }),
      say(plan("Noted.")),
    ]);
    const { page } = phone;
    const radio = (name) => page.getByRole("radio", { name });
    const note = page.getByRole("textbox", { name: "Note" });
    await phone.tap("Plan");
    await phone.message.fill("Ask me.");
    await doubleTap(phone, "Send", () => phone.button("Stop").waitFor());

    await radio("Red").tap();
    await phone.tap("Next");
    await radio("Small").tap();
    await note.fill("Something in between.");
    await page.reload();
    await phone.shows("2 of 2");
    expect([await radio("Small").isChecked(), await note.inputValue()]).toEqual([true, "Something in between."]);
    await page.getByText("Small").tap();
    expect(await radio("Small").isChecked()).toBe(false);
    await phone.screenshot("second-question");

    await doubleTap(phone, "Back", () => phone.shows("1 of 2"));
    // Answer takes the place of Next, so it is off for a moment. Both taps are made in the page, to be that quick.
    await phone.button("Next").tap({ trial: true });
    await phone.button("Next").evaluate((next) => [next.click(), next.click()]);
    await phone.button("Answer").tap({ trial: true });
    expect((await phone.call("decisions.wait")).pending).toHaveLength(1);
    await phone.tap("Answer");
    await phone.shows("Noted.");
    expect(app.model.requests.at(-1).results[0].text).toMatch(/Colour: Red\nSize: \(none.*\n.*Something in between/);
  });

  test("two tabs send each message once, and nothing is promised or lost after an unpairing or a stop", async () => {
    await using phone = await session(echo);
    const { page, proxy } = phone;
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await tab.getByText("Connected").waitFor();
    const wake = (page) => page.evaluate(() => dispatchEvent(new Event("online")));

    proxy.cut();
    await phone.send("one");
    await phone.send("two");
    await tab.getByText("two").waitFor();
    await tab.getByRole("textbox").fill("three");
    await tab.getByRole("button", { name: "Send" }).tap();
    await phone.shows("three");
    proxy.network.isDown = false;
    await Promise.all([page, tab].map(wake));
    await phone.shows("Re: three");
    await eventually(() => page.evaluate(() => localStorage.outbox === "[]"));
    const { entries } = await phone.call("sessions.get");
    expect(entries.filter(({ from }) => from).map(({ text }) => text)).toEqual(["one", "two", "three"]);
    await tab.close();

    proxy.cut();
    await phone.send("four");
    await phone.shows("Not sent yet");
    await phone.call("remote.unpair", { deviceId: (await phone.call("remote.status")).devices[0].deviceId });
    proxy.network.isDown = false;
    await eventually(async () => {
      await wake(page);
      return page.getByText("Not paired any more").isVisible();
    });
    await page.reload();
    await phone.shows(/^Not sent$/);
    await phone.shows("scan the new code");
    await phone.screenshot("refused");
    await page.goto(proxy.through((await phone.call("remote.status")).url));
    await phone.confirm();
    expect(await phone.message.inputValue()).toBe("four");

    proxy.cut();
    await phone.tap("Send");
    await phone.call("remote.stop");
    proxy.network.isDown = false;
    await phone.shows("If remote control was stopped there, this page cannot reconnect");
    expect(await page.locator(".unsent").innerText()).toMatch(/^four\s+Not sent yet$/);
    await phone.screenshot("stopped");
  });

  test("a subagent's approval, note and failure show truly, rows open to prose, and an ending says what to do", async () => {
    const items = [{ text: "Ask for help", status: "done" }];
    const parent = [
      calls(
        ["checklist_write", { items }],
        ["read", { path: "notes.md" }],
        ["spawn_subagent", { title: "Helper", brief: `BRIEF-a\n${PROSE}` }],
      ),
      call("wait_subagents"),
      say("It failed."),
      { status: 401, message: "Bad key." },
    ];
    const child = [call("bash", { command: "touch helped" }), { status: 400, message: PROSE }];
    await using phone = await session(familyModel(parent, { "BRIEF-a": child }));
    const { page } = phone;
    await phone.send("Get help.");
    await page.getByRole("textbox", { name: "Note" }).fill("Remove it afterwards.");
    await page.reload();
    await phone.button("Allow").waitFor();
    expect(await page.getByRole("status").innerText()).toBe("Needs your approval");
    await phone.screenshot("subagent-approval");
    await phone.tap("Allow");
    await phone.shows("It failed.");
    await phone.shows("Connected");
    expect(app.model.requests.filter(({ newText }) => newText.includes("Remove it afterwards."))).toMatchObject([
      { results: [{ isError: false }] },
    ]);
    expect(existsSync(`${app.repo}/helped`)).toBe(true);

    const marks = () => page.locator("[role=log] .mark").evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel));
    expect(await marks()).toEqual(["done", "failed", "failed"]);
    expect(await page.locator(".progress").innerText()).toMatch(/Checklist 1\/1\s+Subagents 0\/1\s+1 did not finish/);
    for (const summary of await page.locator("[role=log] summary").all()) await summary.tap();
    await page.locator(".result", { hasText: "gave no report" }).waitFor();
    expect((await phone.rows()).join()).toContain(`brief\nBRIEF-a\n${PROSE}`.replace("\n", "\n\n"));
    const tooWide = (all) => all.filter((box) => box.clientWidth > 0 && box.scrollWidth > box.clientWidth).length;
    expect(await page.locator("details > div *").evaluateAll(tooWide)).toBe(0);
    await phone.screenshot("rows");

    await phone.send("Again.");
    await phone.shows("The provider did not accept the key.");
    await page.reload();
    await phone.shows("Run /login at the computer");
    expect(await marks()).toEqual(["done", "failed", "failed"]);
    await phone.screenshot("ending");
  });

  test("entities, wide tables and long messages read whole, and streaming code stays where it was dragged", async () => {
    const table = `| Name | What it does | Where it lives | Who owns it | Since |\n${"|---".repeat(5)}|\n| a b | ${PROSE} | in the store | the core team | last May |`;
    const text = `Q&amp;A &copyright; &check; &copy; &#65; &amp;lt; &lt;b&gt; \`&amp;\` [a&amp;b](https://docs.test/?a&amp;b) https://docs.test/?c&copy=1\n\n${table}`;
    const code = `\`\`\`\n${`${PROSE}\n`.repeat(400)}`;
    await using phone = await session([say(text), { text: code, chunkChars: PROSE.length + 1, chunkDelayMs: 100 }]);
    const { page } = phone;
    const long = `${"word ".repeat(6_000)}THE END`;
    await phone.send(long);
    await phone.shows("Q&A &copyright; ✓ © A &lt; <b> &amp; a&b");
    const links = await page.locator("a").evaluateAll((all) => all.map(({ href }) => href));
    expect(links).toEqual(["https://docs.test/?a&b", "https://docs.test/?c&copy=1"]);
    const lineCounts = await page.locator("td").evaluateAll((cells) =>
      cells.map((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
      }),
    );
    expect(lineCounts).toEqual([1, expect.any(Number), 1, 1, 1]);
    expect(lineCounts[1]).toBeWithin(2, 5);
    await phone.screenshot("table");
    await phone.tap("Show all");
    expect(await page.locator(".bubble").allInnerTexts()).toEqual([long]);

    await phone.send("Code, please.");
    const block = page.locator(".markdown pre", { hasText: PROSE });
    const length = await block.evaluate((box) => {
      box.scrollLeft = 100;
      return box.textContent.length;
    });
    await eventually(async () => (await block.textContent()).length > length);
    expect(await block.evaluate((box) => box.scrollLeft)).toBe(100);
    await phone.tap("Stop");
    await phone.shows("Send a message to go on");
  });

  test("after a reload, steering stays on its side of a reply that was cut off", async () => {
    const first = Promise.withResolvers();
    const turns = [first.promise, { text: "Half said, NEVER SENT", ...STALLS }, say("Welcome.")];
    await using phone = await session(() => turns.shift());
    await phone.send("Start.");
    await phone.shows("Working");
    await phone.send("Before.");
    await phone.shows("Queued for the next step");
    first.resolve(say("Started."));
    await phone.shows("Half said,");
    await phone.send("After.");
    await phone.shows("Queued for the next step");
    await phone.tap("Stop");
    await phone.shows("Stopped.");
    await phone.send("Thanks.");
    await phone.shows("Welcome.");
    await phone.page.reload();
    await phone.shows("Welcome.");
    expect(await phone.rows()).toEqual([
      "Start.",
      "Started.",
      "Before.",
      "Half said,",
      "After.",
      "Stopped.",
      "Thanks.",
      "Welcome.",
    ]);
  });
});
