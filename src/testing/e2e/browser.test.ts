import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, startApp } from "../app.ts";
import { browserConfig, refOf, startBrowserApp } from "../browser-app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { redirect, served, startSite } from "../site.ts";
import { steppedModel } from "../stepped-model.ts";

const html = (body) => served("text/html; charset=utf-8", body);

const FILES = {
  "app.js": "document.title = tilte;",
  "site/my page.html": `<link rel="stylesheet" href="/site/a.css"><p id="out">waiting</p><iframe src="file://SCRATCH/outside.txt"></iframe>
        <iframe src="data:text/html,<p>inline-frame"></iframe><iframe src="inner.html"></iframe><iframe srcdoc="<p>written-frame"></iframe>
        <a download="../../AGENTS.md" href="a.css">Get</a><input type="file" aria-label="File" onchange="files[0].text().then((text) => out.textContent = text)">
        <script>fetch("/leak").then((response) => out.textContent = "leak " + response.status)</script>`,
  "site/inner.html": "<button onclick='textContent = `pressed`'>Inner</button>",
  "site/a.css": "p { color: red }",
};

// Starting Chromium is most of the cost, so the tests that can do so go on in one run.
const model = steppedModel();
const browser = (action, more) => model.use("browser", { action, ...more });
let app;
let run;
beforeAll(async () => {
  app = await startBrowserApp({ files: FILES, script: model.script });
  run = app.start(["--auto", "--allow", "browser", "Mend the page."]);
});
afterAll(() => app[Symbol.asyncDispose]());

/** The browser's processes, by the profile on their command lines. */
const processesOf = (app) =>
  readdirSync("/proc").flatMap((pid) => {
    try {
      const args = readFileSync(`/proc/${pid}/cmdline`, "utf8");
      return args.includes(`--user-data-dir=${app.scratch}`) ? { pid: Number(pid), args } : [];
    } catch {
      return [];
    }
  });

const untilNoTrace = (app) =>
  eventually(
    () => processesOf(app).length === 0 && !readdirSync(app.env.TMPDIR).some((name) => name.startsWith("xagent-")),
  );

const FORM = `<title>Shop</title><h1>Order</h1>
<form action="/done"><label>Name <input name="name" value="old"></label>
<label>Size <select name="size"><option value="s">Small<option value="l">Large</select></label>
<label>Day <input type="date" name="day"></label><label>Secret <input type="password"></label>
<label>Number <input autocomplete="cc-number"></label><label>Trap <input onfocus="form[3].focus()"></label>
<i id="one">Card</i> <i id="two">number</i><input aria-labelledby="one two"><input title="Security code"><label>Until <input placeholder="MM / YY"></label>
<button>Buy</button></form><img src="/lost.png" alt=""><script src="/app.js"></script>`;

test("a run reads a broken page's error, mends the source, reloads, fills the form and takes a screenshot", async () => {
  using site = startSite({
    "/": html(FORM),
    "/app.js": () => served("text/javascript", app.read("app.js"), { "cache-control": "max-age=3600" })(),
    "/done": html("<h1>Thanks</h1>"),
  });

  const broken = await browser("open", { url: site.host });
  expect(broken).toMatch(/<untrusted-\w+>\nURL: http.*\nTitle: Shop\n\nheading "Order" level=1 \[e\d+\]/);
  const problems = await browser("console");
  expect(problems).toContain("ReferenceError: tilte is not defined");
  expect(problems).toContain("/lost.png answered 404");
  await model.use("read", { path: "app.js" });
  await model.use("edit", { path: "app.js", old_string: "tilte", new_string: '"Mended"' });
  const page = await browser("open", { url: site.origin });
  expect(page).toContain("Title: Mended");
  expect(await browser("console")).not.toContain("ReferenceError");
  expect(await browser("click", { ref: refOf(broken, '"Buy"') })).toContain("is stale");

  for (const name of ["Secret", "Number", "Card number", "Security code", "Until", "Trap"]) {
    expect(await browser("type", { ref: refOf(page, `textbox "${name}`), text: "hunter2" })).toContain("never fills");
  }
  expect(await browser("press", { key: "a" })).toContain("never fills");
  expect(await browser("type", { ref: refOf(page, 'textbox "Name'), text: "Zoë" })).toContain('value="Zoë"');
  await browser("select", { ref: refOf(page, "combobox"), value: "Large" });
  await browser("type", { ref: refOf(page, 'Date "Day'), text: "2030-01-31" });
  expect(await browser("click", { ref: refOf(page, '"Buy"') })).toContain('heading "Thanks"');
  expect(site.requests.find(({ url }) => url.pathname === "/done").url.search).toBe(
    "?name=Zo%C3%AB&size=l&day=2030-01-31",
  );
  expect(await browser("back")).toContain('heading "Order"');

  await browser("resize", { width: 400, height: 300 });
  const { messages } = await model.reply(call("browser", { action: "screenshot" }));
  const picture = await new Bun.Image(Buffer.from(messages.at(-1).images[0].data, "base64")).metadata();
  expect(picture).toMatchObject({ width: 400, height: 300 });

  const [{ pid, args }] = processesOf(app);
  expect([args.includes("--remote-debugging-pipe"), args.includes("--remote-debugging-port")]).toEqual([true, false]);
  expect(readFileSync(`/proc/${pid}/environ`, "utf8")).not.toContain(API_KEY);
});

test("each origin passes the gate, whether a link, a redirect, a new tab or going back leads there", async () => {
  const model = steppedModel();
  const browser = (action, more) => model.use("browser", { action, ...more });
  await using app = await startBrowserApp({ script: model.script });
  using other = startSite({ "/": html("<h1>Elsewhere</h1>"), "/framed": html("<h1>Embedded</h1>") });
  using site = startSite({
    "/": html(
      `<a href="${other.origin}/">Link</a> <a href="/bounce">Bounce</a> <a target="_blank" href="${other.origin}/">Tab</a><iframe src="${other.origin}/framed"></iframe>`,
    ),
    "/bounce": redirect(other.origin),
  });
  const host = startHost(app);
  await host.start({ attended: true, permission: "auto" });
  let asked = 0;
  async function answering(acting, answer) {
    const { decisionId, action } = await host.decision(asked++);
    await host.call("decisions.answer", { decisionId, ...answer });
    return [action.effect, new URL(action.url).origin, await acting];
  }

  const [effect, origin, page] = await answering(browser("open", { url: site.origin }), {
    allow: true,
    remember: "session",
  });
  expect([effect, origin, page.includes("Embedded"), page.includes("from another origin")]).toEqual([
    "external",
    site.origin,
    false,
    true,
  ]);
  for (const name of ['"Link"', '"Bounce"', '"Tab"']) {
    await browser("tabs", { tab: 1 });
    const denied = await answering(browser("click", { ref: refOf(page, name) }), { allow: false });
    expect(denied).toEqual(["external", other.origin, expect.stringContaining("Refused (denied)")]);
  }
  expect(other.requests.map(({ url }) => url.pathname)).toEqual(["/framed"]);

  await browser("tabs", { tab: 1 });
  expect((await answering(browser("click", { ref: refOf(page, '"Bounce"') }), { allow: true }))[2]).toContain(
    "Elsewhere",
  );
  await browser("open", { url: site.origin });
  expect((await answering(browser("back"), { allow: false }))[2]).not.toContain("Elsewhere");
  expect(host.of("decision.requested")).toHaveLength(asked);
  await model.finish();
  await host.close();
  await untilNoTrace(app);
});

test("workspace files are served through the path checks, and downloads and uploads stay in the workspace", async () => {
  const framing = FILES["site/my page.html"].replace("SCRATCH", app.scratch);
  app.write({ "../outside.txt": "OUTSIDE", "site/my page.html": framing });
  symlinkSync(join(app.scratch, "outside.txt"), join(app.repo, "leak"));

  for (const url of ["leak", `file://${app.scratch}/outside.txt`, "../outside.txt"])
    expect(await browser("open", { url })).toContain("Refused (outside_workspace)");
  for (const url of ["chrome://version", "javascript:alert(1)", "data:text/html,x", "view-source:http://127.0.0.1"]) {
    expect(await browser("open", { url })).toContain("only http(s)");
  }
  expect(await browser("open", { url: "site/none.html" })).toContain("does not exist");
  await browser("open", { url: "site/my page.html" });
  const page = await browser("wait", { text: "leak 404" });
  expect(page).toContain(`URL: file://${app.repo}/site/my%20page.html`);
  expect(page.match(/leak 404|OUTSIDE|inline-frame|written-frame/g)).toEqual(["leak 404", "written-frame"]);
  expect(await browser("click", { ref: refOf(page, '"Inner"') })).toContain('button "pressed"');

  expect(await browser("upload", { ref: refOf(page, '"File"'), path: "leak" })).toContain(
    "Refused (outside_workspace)",
  );
  await browser("upload", { ref: refOf(page, '"File"'), path: "site/a.css" });
  expect(await browser("wait", { text: "color: red" })).toContain('"p { color: red }"');
  await browser("click", { ref: refOf(page, '"Get"') });
  await eventually(() => browser("snapshot").then(() => existsSync(join(app.repo, "downloads"))));
  expect(app.sh("cat downloads/*; git ls-files --others --directory")).toBe("p { color: red }downloads/\nleak\n");
  expect((await app.cli(["runs", "diff"])).stdout).toContain("+++ b/downloads/");
});

test("a click waits for the tab that it opens, however slow its server is", async () => {
  using site = startSite({
    "/": html('<a target="_blank" href="/slow">Slow</a>'),
    "/slow": () => Bun.sleep(400).then(html("<button onclick='window.close()'>At last</button>")),
  });
  const opened = await browser("click", { ref: refOf(await browser("open", { url: site.origin }), '"Slow"') });
  expect(opened).toContain("A new tab opened.");
  expect(await browser("click", { ref: refOf(opened, '"At last"') })).toContain('link "Slow"');
});

test("a long page is read in parts, and a dialog is answered at once", async () => {
  using site = startSite({
    "/": html(
      `<button onclick="textContent = confirm('Sure?')">Ask</button>${`<p>${"word ".repeat(300)}</p>`.repeat(50)}`,
    ),
  });
  const page = await browser("open", { url: site.origin });
  const offset = Number(/Go on with snapshot and offset (\d+)/.exec(page)[1]);
  const ask = { ref: refOf(page, '"Ask"') };
  expect(refOf(await browser("snapshot", { offset }), "word")).toBe(`e${Number(ask.ref.slice(1)) + offset}`);
  expect(await browser("click", ask)).toMatch(/dismissed.*Sure\?\n\nbutton "false"/);
  expect(await browser("click", { ...ask, accept: true })).toContain('button "true"');
});

test("no endless load, busy page or crash hangs a run, and the browser dies with xagent", async () => {
  using site = startSite({
    "/": html('<button onclick="for (;;);">Spin</button>'),
    "/never": () => new Promise(() => {}),
  });
  async function impatiently(action, more) {
    app.configure(browserConfig({ timeoutSeconds: 1 }));
    return browser(action, more).finally(() => app.configure(browserConfig()));
  }
  // On a busy machine the stopped page may also take over a second to answer.
  await eventually(async () =>
    (await impatiently("open", { url: `${site.origin}/never` })).includes("had not loaded after 1 s"),
  );
  const page = await browser("open", { url: site.origin });
  expect(await impatiently("click", { ref: refOf(page, '"Spin"') })).toContain("did not answer within 1 s");

  const loading = browser("open", { url: `${site.origin}/never?again` });
  await eventually(() => site.requests.some(({ url }) => url.search === "?again"));
  process.kill(processesOf(app).find(({ args }) => !args.includes("--type=")).pid, "SIGKILL");
  expect(await loading).toContain("The browser crashed");
  expect(await browser("open", { url: site.origin })).toContain('button "Spin"');

  run.child.kill("SIGKILL");
  await untilNoTrace(app);
});

test("it is not offered while off, is refused in plan mode and with nobody to ask, and doctor checks it", async () => {
  const open = call("browser", { action: "open", url: "localhost:1" });
  await using off = await startApp({ script: [say("Done.")] });
  await off.run(["Go."]);
  expect(off.model.requests[0].raw).not.toMatch(/browser|annotation/);

  await using app = await startBrowserApp({
    script: ({ results }) => (results.length > 0 || app.model.requests.at(-1).messages.length > 1 ? say("No.") : open),
  });
  const refusalIn = async (...flags) => (await app.run([...flags, "Go."])).result.refusals[0].code;
  expect([await refusalIn("--plan", "--full-permission"), await refusalIn("--auto")]).toEqual([
    "plan_mode",
    "needs_person",
  ]);
  const { checks } = JSON.parse((await app.cli(["doctor", "--json"])).stdout);
  expect(checks.find(({ name }) => name === "browser")).toMatchObject({
    status: "ok",
    summary: expect.stringContaining("offline page"),
  });
});
