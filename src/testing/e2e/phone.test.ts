/** The phone's page in real Chromium. To see it: SCREENSHOTS=<folder> npm test -- phone */
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { agree, decodeKey, open, TO_COMPUTER, TO_PHONE } from "../../features/remote/wire.ts";
import { startApp } from "../app.ts";
import { lacksChromium, launchChromium } from "../chromium.ts";
import { postBytes } from "../device.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { openPhone } from "../phone.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const REPLY = `## What was wrong in __init__.py

\`retry()\` waited **before** the first try, so every call lost a second.

- The wait now follows a failure.
- It doubles each time; see [the notes](https://docs.test/backoff).

\`\`\`ts
for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) await tryOnce(attempt);
\`\`\`

| Case | Before | After |
|---|--:|--:|
| First try works | 1.0 s | 0 s |

All twelve tests pass.`;
const COMMAND = `sleep 0 && echo "12 tests passed" # ${"a long comment that must be shown whole, ".repeat(3)}to its end`;
const SKETCH = `+${"-".repeat(70)}+\n| ${"Inbox      | Subject".padEnd(69)}|\n+${"-".repeat(70)}+`;
const checklist = (...statuses) => [
  "checklist_write",
  { items: ["Find the delay", "Fix it", "Run the tests"].map((text, at) => ({ text, status: statuses[at] })) },
];

let browser;

async function pairedPhone(options, prepare = async () => {}) {
  const stack = new AsyncDisposableStack();
  const app = stack.use(await startApp(options));
  const host = startHost(app);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  await prepare(host, sessionId);
  const remote = (verb, params) => host.call(`remote.${verb}`, { sessionId, ...params });
  const { url } = await remote("start", { bind: "127.0.0.1" });
  const phone = stack.use(await openPhone(browser, url));
  await phone.screenshot("pairing");
  const { request } = await remote("status");
  expect(request).toMatchObject({ label: "Safari on iPhone", code: phone.code });
  await remote("confirm", { requestId: request.requestId, allow: true });
  await phone.shows("Connected");
  return { app, host, sessionId, url, remote, phone, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

describe.skipIf(lacksChromium)("on a phone", () => {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  test("an approval's diff has the colours of its language, and its markup stays text", async () => {
    const lines = ['const tag = "<img src=x onerror=alert(1)>"; // &amp; <b>', "return wait(1000);"];
    await using paired = await pairedPhone({
      script: [
        call("write", { path: "retry.ts", content: `${lines.join("\n")}\n` }),
        call("write", { path: "notes.txt", content: "return the keys\n" }),
      ],
    });
    const { phone } = paired;
    await phone.send("go");
    const diff = phone.page.getByRole("group", { name: "Approval" }).locator(".diff");
    await diff.waitFor();
    expect(await diff.locator(".added").allTextContents()).toEqual(lines.map((line) => `+${line}\n`));
    expect(await diff.locator(":not(span)").count()).toBe(0);
    const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).color);
    const words = ["const", '"<img src=x onerror=alert(1)>"', "// &amp; <b>", "wait", "1000"];
    const parts = [diff, ...words.map((word) => diff.getByText(word, { exact: true }))];
    for (const colorScheme of ["dark", "light"] as const) {
      await phone.page.emulateMedia({ colorScheme });
      expect(new Set(await Promise.all(parts.map(colourOf))).size).toBe(parts.length);
    }
    const [first, second] = await Promise.all(["wait", "1000"].map((word) => diff.getByText(word).boundingBox()));
    expect(first.y).toBe(second.y);
    await phone.screenshot("colours");

    await phone.tap("Deny");
    await diff.getByText("+return the keys").waitFor();
    expect(await diff.locator("[class^=token]").count()).toBe(0);
  });

  test("pair, send, approve, reload and unpair, while the network learns nothing and can replay nothing", async () => {
    await using paired = await pairedPhone({
      files: { "retry.ts": "export async function retry(work) {\n  await sleep(1000);\n  return work();\n}\n" },
      script: [
        {
          text: "I'll look at how it waits.",
          ...calls(checklist("done", "in_progress", "pending"), ["read", { path: "retry.ts" }]),
        },
        call("edit", { path: "retry.ts", old_string: "await sleep(1000);", new_string: "// No wait at first." }),
        call("bash", { command: "rm -rf build", scope: "outside" }),
        call("bash", { command: COMMAND, grants: ["git-config"] }),
        calls(checklist("done", "done", "done")),
        { text: REPLY, chunkChars: 40 },
      ],
    });
    const { app, host, url, remote, phone } = paired;
    const { page, proxy } = phone;
    const facts = await page.evaluate(() => [isSecureContext, typeof crypto.subtle, location.hash]);
    expect(facts).toEqual([false, "undefined", ""]);
    await phone.screenshot("empty");

    await phone.send("Why is every call slow? Please fix it.");
    const card = page.getByRole("group", { name: "Approval" });
    await card.getByText("+  // No wait at first.").waitFor();
    expect(await card.innerText()).toContain("-  await sleep(1000);");
    await phone.shows("Checklist 1/3");
    await phone.button("Allow").tap({ trial: true });
    await card.getByRole("radio", { name: "Allow sandboxed work in this project" }).tap();
    await phone.screenshot("diff");
    await phone.tap("Allow");

    await card.getByText("rm -rf build").first().waitFor();
    await card.getByRole("textbox", { name: "Note" }).fill("Keep the build.");
    await phone.tap("Deny");

    await card.getByText(COMMAND).first().waitFor();
    await page.reload();
    await card.getByText(COMMAND).first().waitFor();
    await phone.shows("Needs your approval");
    for (const name of ["Allow", "Deny", "Stop"]) {
      const { width, height, y } = await phone.button(name).boundingBox();
      expect([name, width >= 44, height >= 44, y + height <= 780]).toEqual([name, true, true, true]);
    }
    await phone.screenshot("command");
    await host.call("decisions.answer", { decisionId: (await host.decision(2)).decisionId, allow: true });
    await card.waitFor({ state: "detached" });

    await phone.shows("All twelve tests pass.");
    await phone.shows("Connected");
    await phone.screenshot("reply");
    expect(app.read("retry.ts")).toContain("No wait at first");
    expect((await host.call("approvals.list", {})).approvals).toMatchObject([{ subject: "sandboxed" }]);
    expect(app.model.requests[3].results[0].text).toContain("Keep the build.");
    expect(await page.locator("h3, strong, li, td").allInnerTexts()).toContain("What was wrong in __init__.py");
    expect(await page.evaluate(() => document.querySelector("main").scrollWidth)).toBe(390);
    const rows = await phone.rows();
    await page.reload();
    await phone.shows("All twelve tests pass.");
    expect(await phone.rows()).toEqual(rows);

    const linkKey = decodeKey(url.split("#")[1]);
    const ownKey = await page.evaluate(() => JSON.parse(localStorage.credentials).key);
    const recorded = [...proxy.exchanges];
    const wire = Buffer.concat(
      recorded.flatMap(({ path, headers, request, response }) =>
        [Buffer.from(path + headers), request, response ?? []].flat(),
      ),
    );
    const secrets = ["every call slow", "twelve tests", "retry.ts", "Safari on iPhone", url.split("#")[1], ownKey];
    expect([...secrets, linkKey, decodeKey(ownKey)].filter((secret) => wire.includes(secret))).toEqual([]);

    // With a photograph of the link too, a listener reads the two public keys, and they open nothing.
    const pairing = recorded.find(({ path }) => path === "/pair");
    const frames = recorded.filter(({ path, response }) => path === "/call" && response);
    const publicKeys = [
      open(linkKey, TO_COMPUTER, pairing.request).body.publicKey,
      open(linkKey, TO_PHONE, pairing.response).body.result.publicKey,
    ].map(decodeKey);
    const guesses = [linkKey, ...publicKeys, ...publicKeys.map((key) => agree(key, linkKey).key)];
    const opens = (key) => frames.filter(({ request }) => open(key, TO_COMPUTER, request)).length;
    expect([decodeKey(ownKey), ...guesses].map(opens)).toEqual([frames.length, 0, 0, 0, 0, 0]);
    expect(frames.length).toBeGreaterThan(10);

    const refusals = new Set();
    for (const { path, request, response } of [pairing, ...frames]) {
      for (const bytes of [
        request,
        request.with(30, request[30] ^ 1),
        request.subarray(1),
        response.subarray(0, 8_000),
      ]) {
        const reply = await postBytes(url, path, bytes);
        reply.headers.delete("date");
        refusals.add(JSON.stringify([reply.status, await reply.text(), reply.headers]));
      }
    }
    expect([...refusals]).toEqual([expect.stringMatching(/^\[403,"",/)]);
    expect(host.of("run.started")).toHaveLength(1);

    await remote("unpair", { deviceId: (await remote("status")).devices[0].deviceId });
    await phone.shows("This device was unpaired at the computer.");
    await phone.screenshot("unpaired");
    expect(await page.evaluate(() => localStorage.credentials)).toBeUndefined();
  });

  test("answer questions, implement the plan, watch a reply stream beside a subagent, steer and stop", async () => {
    const choices = [
      { label: "Two panes", description: "A list beside the message.", uiSketch: SKETCH },
      { label: "One pane", description: "Better on small screens." },
    ];
    const turns = [
      call("ask_user", {
        questions: [
          { label: "Layout", question: "How should the inbox be laid out?", choices },
          { label: "Extras", question: "What else?", multi: true, choices: [{ label: "Search" }, { label: "Labels" }] },
        ],
      }),
      say(
        "<proposed_plan>\n# A two-pane inbox\n## Steps\n1. Split the view.\n2. Add search and labels.\n</proposed_plan>",
      ),
      call("spawn_subagent", { title: "Survey the views", brief: "BRIEF-a" }),
      { text: "I am **splitting** the view now. NEVER SENT", chunkChars: 33, fault: { afterEvents: 3, kind: "pings" } },
      say("Welcome."),
    ];
    await using paired = await pairedPhone({
      script: familyModel(() => turns.shift(), { "BRIEF-a": () => ({ hang: true }) }),
    });
    const { app, host, sessionId, remote, phone } = paired;
    const { page } = phone;

    await phone.tap("Plan");
    await phone.send("Plan an inbox.");
    await page.getByRole("radio", { name: /Two panes/ }).tap();
    const sketch = await page.locator(".choice pre").evaluate((box) => {
      box.scrollLeft = 100;
      const panned = box.scrollLeft;
      box.scrollLeft = 0;
      return [box.textContent, panned, getComputedStyle(box).fontFamily.endsWith("monospace")];
    });
    expect(sketch).toEqual([SKETCH, 100, true]);
    await phone.screenshot("question");
    await phone.tap("Next");
    for (const name of ["Search", "Labels"]) await page.getByRole("checkbox", { name }).tap();
    await phone.tap("Answer");

    await phone.button("Implement plan").tap({ trial: true });
    expect(app.model.requests[1].results[0].text).toMatch(/Two panes.*Search, Labels/s);
    await phone.screenshot("plan");
    await phone.tap("Implement in auto");
    await page.locator("strong", { hasText: "splitting" }).waitFor();
    expect(host.of("run.started").map(({ pins }) => pins.plan)).toEqual([true, false, false]);
    expect(host.of("run.started").map(({ pins }) => pins.permission)).toEqual(["ask", "auto", "auto"]);
    await page.getByText("Subagents 0/1").tap();
    await page.getByRole("listitem").getByText("Survey the views").waitFor();
    await phone.send("Keep the old view too.");
    await phone.shows("Queued for the next step");
    await phone.screenshot("working");

    // What an open keyboard leaves of the screen.
    await page.setViewportSize({ width: 390, height: 420 });
    await eventually(async () => {
      const { y, height } = await phone.message.boundingBox();
      return y + height <= 420;
    });
    await phone.screenshot("keyboard");
    await phone.tap("Stop");
    await phone.shows("Stopped.");
    expect((await host.until("run.settled", ({ terminalCode }) => terminalCode === "aborted")).status).toBe(
      "interrupted",
    );
    await page.getByText("Queued").waitFor({ state: "detached" });
    expect(await page.getByText("Keep the old view too.").count()).toBe(1);

    // Runs that are no longer the latest come from the entries, and read the same.
    const { runId } = await host.call("sessions.shell", { sessionId, command: "echo hi" });
    await host.call("runs.wait", { runId });
    await phone.send("Thanks.");
    await phone.shows("Welcome.");
    const rows = await phone.rows();
    expect(rows.join()).toMatch(/A two-pane inbox.*Stopped\.,Run\s+echo hi,Thanks/s);
    await page.reload();
    await phone.shows("Welcome.");
    expect(await phone.rows()).toEqual(rows);

    await phone.send("!rm -rf build");
    await phone.shows("run only at the computer");
    expect(await phone.message.inputValue()).toBe("!rm -rf build");
    page.once("dialog", (dialog) => dialog.accept());
    await phone.tap("Unpair");
    await phone.shows("This device is unpaired.");
    expect((await remote("status")).devices).toEqual([]);
  });

  test("a bad network loses nothing and doubles nothing, and no text is markup", async () => {
    const hostile = [
      '<img src=x onerror="alert(1)"><script>alert(2)</script>',
      "[one](javascript:alert(3)) [two](data:text/html,x) [three](/call) <tel:1> [four](HTTPS://docs.test/a)",
      // Parsed whole, this takes minutes.
      "*a ".repeat(30_000),
      "![pixel](http://tracker.test/p.png)",
    ].join("\n\n");
    const script = ({ newText }) => say(newText.includes("<b>") ? hostile : `Re: ${newText.split("\n").at(-1)}`);
    await using paired = await pairedPhone({ script }, (host, sessionId) => host.run({ sessionId, prompt: "zero" }));
    const { host, sessionId, remote, phone } = paired;
    const { page, proxy } = phone;
    const key = decodeKey(await page.evaluate(() => JSON.parse(localStorage.credentials).key));
    const isSend = ({ request }) => open(key, TO_COMPUTER, request)?.body.method === "sessions.send";
    const conversation = (...words) => words.flatMap((word) => [word, `Re: ${word}`]);

    // The computer gets the message, and the phone never hears so, even after a reload.
    proxy.network.deliver = (exchange) => (isSend(exchange) ? undefined : exchange.response);
    await phone.send("one");
    await phone.shows("Re: one");
    await page.reload();
    await phone.shows("Re: one");
    proxy.network.deliver = ({ response }) => response;
    await eventually(() => page.evaluate(() => localStorage.outbox === "[]"));
    expect(proxy.exchanges.filter(isSend).length).toBeGreaterThan(1);

    proxy.cut();
    await phone.shows("Offline");
    await phone.send("three");
    await phone.shows("Not sent yet");
    await phone.screenshot("offline");
    await host.run({ sessionId, prompt: "two" });

    // The first replies that get through are an altered one, an old one, and the phone's own request.
    const old = proxy.exchanges.findLast(({ path, response }) => path === "/call" && response).response;
    const tricks = [({ response }) => response.with(40, response[40] ^ 1), () => old, ({ request }) => request];
    proxy.network.deliver = (exchange) => Buffer.from(tricks.shift()?.(exchange) ?? exchange.response);
    proxy.network.isDown = false;
    await eventually(async () => {
      await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
      return page
        .getByText("Re: three")
        .waitFor({ timeout: 200 })
        .then(
          () => true,
          () => false,
        );
    });
    await phone.shows("Connected");
    expect([await phone.rows(), tricks]).toEqual([conversation("zero", "one", "two", "three"), []]);
    expect(host.of("run.started").map(({ request }) => request)).toEqual(["zero", "one", "two", "three"]);

    const hosts = new Set();
    page.on("request", (request) => hosts.add(new URL(request.url()).hostname));
    await phone.send("<b>bold</b>");
    await phone.shows("pixel");
    expect((await phone.rows()).slice(-2).join()).toMatch(/^<b>bold<\/b>,<img src=x onerror.*<script>alert/);
    expect(await page.locator("body :is(img, script), [role=log] b, h1 *").count()).toBe(0);
    const links = await page.locator("a").evaluateAll((all) => all.map(({ href }) => href));
    expect([links, [...hosts]]).toEqual([["https://docs.test/a", "http://tracker.test/p.png"], ["computer.test"]]);

    await remote("stop");
    await phone.shows("Remote control was turned off.");
  });

  test("a long session opens at its end, earlier pages join it in order, and it follows a move to another branch", async () => {
    const turns = [say("First answer."), calls(...Array(70).fill(["ls", {}])), say("Second answer.")];
    await using paired = await pairedPhone({ script: turns }, async (host, sessionId) => {
      for (const prompt of ["First.", "Second."]) await host.run({ sessionId, prompt });
    });
    const { page, rows, tap, shows, button } = paired.phone;
    await shows("Second answer.");
    await eventually(async () => (await page.getByText("Second answer.").boundingBox()).y < 780);
    expect(await rows()).toHaveLength(72);
    await tap("Show earlier");
    await shows("First answer.");
    expect((await rows()).filter((row) => !row.trim().startsWith("List"))).toEqual([
      "First.",
      "First answer.",
      "Second.",
      "Second answer.",
    ]);
    expect([(await rows()).length, await button("Show earlier").count()]).toEqual([74, 0]);

    const { host, sessionId } = paired;
    const { entries } = await host.call("sessions.get", { sessionId });
    await host.call("sessions.branch", { sessionId, entryId: entries[1].entryId });
    await page.getByText("Second answer.").waitFor({ state: "detached" });
    await shows("First answer.");
    expect(await rows()).toEqual(["First.", "First answer."]);
  });
});
