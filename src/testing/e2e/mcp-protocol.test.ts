/** Both handshakes, odd results, a wider scope and elicitation. `npm run test:mcp` has the whole conformance suite. */
import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { startOAuthServer } from "../mcp/oauth-server.ts";
import { atHome, bridge, everything, scripted } from "../mcp/servers.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { startSite } from "../site.ts";
import { openTerminal, untilCard } from "../terminal.ts";
import { useTools } from "../use-tools.ts";

const ALLOWED = ["--allow", "mcp_call"];
const text = (text) => ({ type: "text", text });
const use = (tool, args?) => ["mcp_call", { server: "odd", tool, arguments: args }];
const give = (result, tool = "give") => use(tool, { result });
const hello = give({ content: [text("hello")] });
const texts = async (app, ...steps) => (await useTools(app, steps, ALLOWED)).map(({ text }) => text);

test.each([
  ["newer", "start server/discover", "start server/discover"],
  ["refuses", "start server/discover initialize", "start server/discover initialize"],
  ["silent", "start server/discover initialize", "start initialize"],
  ["exits", "start server/discover start initialize", "start initialize"],
])("the handshake, in one process and the next: %s", async (ERA, first, second) => {
  await using app = await startApp();
  const timeout = ERA === "silent" ? 3 : undefined;
  app.write(atHome({ odd: { ...scripted({ ERA, LOG: join(app.scratch, "log") }), timeout } }));
  for (const opening of [first, second]) {
    app.write({ "../log": "" });
    expect(await texts(app, hello)).toEqual(["hello"]);
    expect(app.read("../log").replaceAll("\n", " ")).toBe(`${opening} tools/list tools/call `);
  }
});

test("a server that was remembered as older, and now speaks only the newer handshake, is started once", async () => {
  await using app = await startApp({ files: atHome({ odd: scripted({ ERA: "exits" }) }) });
  await texts(app, hello);
  app.write(atHome({ odd: scripted({ ERA: "newer", LOG: join(app.scratch, "log") }) }));
  expect([await texts(app, hello), await texts(app, hello)]).toEqual([["hello"], ["hello"]]);
  expect(app.read("../log").replace(/tools.*\n/g, "")).toBe(
    "start\ninitialize\nserver/discover\nstart\nserver/discover\n",
  );
});

test.each([202, 403, 500])("an older HTTP server that answers the newer handshake with %d", async (status) => {
  using odd = bridge(scripted());
  using site = startSite({
    "/mcp": (_, body) => (body.includes("server/discover") ? new Response(null, { status }) : odd.handle(body)),
  });
  await using app = await startApp({ files: atHome({ odd: { url: `${site.origin}/mcp`, timeout: 3 } }) });
  expect(await texts(app, hello)).toEqual(["hello"]);
});

test.each(["refuses", "newer"])("odd entries and results, with each handshake: %s", async (ERA) => {
  const tools = [
    { name: "give", inputSchema: { type: "object", properties: { a: { type: "string" } } } },
    { name: "bare", description: null, annotations: { readOnlyHint: "yes" } },
    { name: "untyped", inputSchema: { properties: [], required: true }, outputSchema: { type: "array" } },
    { name: "draft3", inputSchema: { type: "object", properties: { result: { type: "object", required: true } } } },
    { description: "nameless" },
    null,
  ];
  const RESULTS = JSON.stringify({
    "tools/list": { tools, nextCursor: null },
    "resources/list": { resources: [{ uri: "a://b", size: "big" }, { name: "nowhere" }] },
    "resources/templates/list": { resourceTemplates: null },
    "prompts/list": {},
  });
  await using app = await startApp({ files: atHome({ odd: scripted({ ERA, RESULTS }) }) });
  const rows = { rows: [1, 2] };
  const cases = [
    ...["bare", "untyped", "draft3"].map((tool) => [give({ content: [text(tool)] }, tool), tool]),
    [use("give", { a: null, result: { content: [text("null")] } }), "null"],
    [give({ content: [text("Two rows.")], structuredContent: rows }), 'Two rows.\n{"rows":[1,2]}'],
    [give({ content: [text('{ "rows": [1, 2] }')], structuredContent: rows }), '{ "rows": [1, 2] }'],
    [give({ content: [text("7")], structuredContent: { result: 7 } }), "7"],
    [give({ content: [text("7")], structuredContent: { count: 7 } }), '7\n{"count":7}'],
    [give({ structuredContent: [1] }), "[1]"],
    [give({ content: [{ type: "video" }, text("b")], structuredContent: null }), '{"type":"video"}\nb'],
  ];
  const [listed, ...results] = await texts(app, ["mcp_search", {}], ...cases.map(([step]) => step));
  expect(listed).toMatch(/^odd tools \(4\): give, bare, untyped, draft3\nodd resources \(1\): a:\/\/b\n/);
  for (const part of ["all prompts", 'no name: {"description":"nameless"}', 'no uri: {"name":"nowhere"}'])
    expect(listed).toContain(part);
  expect(results).toEqual(cases.map(([, expected]) => expected));
  expect(await app.cli(["mcp", "test"])).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("nameless") });
});

test("after a 403 the next sign-in asks for the wider scope beside the old one, and is not asked for twice", async () => {
  using odd = bridge(scripted());
  let needed = "write";
  let granted = "";
  using server = startOAuthServer(async (body) => {
    if (!body.includes("tools/call") || granted.includes(needed)) return odd.handle(body);
    const challenge = `Bearer error="insufficient_scope", scope="${needed}"`;
    return new Response(null, { status: 403, headers: { "www-authenticate": challenge } });
  });
  await using app = await startApp({ files: atHome({ odd: { url: server.url, oauth: { scopes: "read" } } }) });
  const host = startHost(app);
  async function logIn() {
    const { loginId, url } = await host.call("mcp.login", { cwd: app.repo, name: "odd" });
    await fetch(url);
    await host.call("mcp.finishLogin", { loginId });
    return new URL(url).searchParams.get("scope");
  }
  granted = await logIn();
  expect(await texts(app, hello)).toEqual([expect.stringContaining("more access (write), with: xagent mcp login odd")]);
  granted = await logIn();
  expect([granted, await texts(app, hello)]).toEqual(["read write", ["hello"]]);

  needed = "admin";
  await texts(app, hello);
  expect(await logIn()).toBe("read write admin");
  expect(await texts(app, hello)).toEqual([expect.stringContaining("already asked for")]);
});

/** An attended run that makes these calls. `answer` waits for the next decision and returns its questions. */
async function attend(app, ...steps) {
  app.model.play([...steps.map((step) => call(...step)), say("Done.")]);
  const host = startHost(app);
  const { runId } = await host.start({ attended: true, allow: ["mcp_call"] });
  let place = 0;
  return {
    host,
    runId,
    async answer(...replies) {
      const { decisionId, questions } = await host.decision(place++);
      const answers = replies.map((reply) => (Array.isArray(reply) ? { choices: reply } : { note: reply }));
      await host.call("decisions.answer", { decisionId, ...(replies.length > 0 ? { answers } : { dismiss: true }) });
      return questions;
    },
    async results() {
      await eventually(() => host.of("run.settled")[0] ?? host.of("decision.requested")[place]);
      expect(host.of("decision.requested").slice(place)).toEqual([]);
      return host.of("tool.completed").map(({ text }) => text);
    },
  };
}

const asking = (params) =>
  give({ resultType: "input_required", inputRequests: { it: { method: "elicitation/create", params } } });
const form = (properties, message = "Sure?") => asking({ message, requestedSchema: { type: "object", properties } });

test("server-everything's form and page are questions, and a wrong answer is asked again", async () => {
  await using app = await startApp({ files: atHome({ odd: everything }) });
  const page = { url: "https://bank.example@shop.example/pay", message: "Pay here." };
  const { answer, results } = await attend(
    app,
    use("trigger-elicitation-request"),
    use("trigger-url-elicitation", page),
    use("trigger-url-elicitation", { ...page, errorPath: true }),
  );
  const [KEEP, SKIP] = [["Keep the default"], ["Leave empty"]];
  const [name] = await answer("Ada", ["No"], KEEP, "not an address");
  expect(name.question).toStartWith("The MCP server odd asks: Please provide inputs");
  const [email] = await answer("ada@example.invalid", SKIP, SKIP, "7");
  expect(email.question).toMatch(/does not fit.*email/);
  await answer(KEEP, ["Ross"], ["Piano", "Bass"], ["Wonder Woman"]);
  await answer(KEEP, "dogs");
  const [{ question }] = await answer(["Done"]);
  expect(question).toMatch(/odd asks: Pay here.*trust shop.example.*\nhttps:\/\/bank.example@shop.example\/pay$/s);
  await answer(["Done"]);
  await answer(["Decline"]);

  const [filled, visited, retried] = await results();
  expect(JSON.parse(filled.split("Raw result:")[1]).content).toEqual({
    name: "Ada",
    check: false,
    firstLine: "It was a dark and stormy night.",
    email: "ada@example.invalid",
    integer: 7,
    number: 3.14,
    untitledSingleSelectEnum: "Ross",
    untitledMultipleSelectEnum: ["Piano", "Bass"],
    titledSingleSelectEnum: "hero-3",
    titledMultipleSelectEnum: ["fish-1"],
    legacyTitledEnum: "pet-2",
  });
  expect([visited, retried]).toEqual([expect.stringContaining('"accept"'), expect.stringContaining('"decline"')]);
});

test("a newer server's questions: the person's time is not the call's, and nobody is asked when unattended", async () => {
  await using app = await startApp({ files: atHome({ odd: { ...scripted({ ERA: "newer" }), timeout: 2 } }) });
  const many = form({ pick: { type: "string", enum: [..."abcdefgh"] }, how: { type: "string", enum: ["Decline"] } });
  const script = asking({ mode: "url", message: "Look.", url: "file:///notes" });
  const { host, answer, results } = await attend(app, many, form({}), form({}), script);
  await host.decision();
  await Bun.sleep(2_100);
  const [pick] = await answer("H", ["Decline (1)"]);
  expect(pick.question).toContain("a, b, c, d, e, f, g, h");
  await answer(["Accept"]);
  await answer();
  expect(await results()).toEqual([
    '{"it":{"action":"accept","content":{"pick":"h","how":"Decline"}}}',
    '{"it":{"action":"accept"}}',
    '{"it":{"action":"cancel"}}',
    expect.stringMatching(/"decline".*not a web page/s),
  ]);
  expect(await texts(app, form({}))).toEqual([expect.stringMatching(/"decline".*"Sure\?".*nobody can be asked/s)]);
});

test("a question is not shown in another session, and goes when its run is interrupted", async () => {
  await using app = await startApp({ files: atHome({ odd: scripted({ ERA: "newer" }) }) });
  const { host, runId } = await attend(app, form({}));
  await host.decision();
  app.model.play([call(...form({})), say("Done.")]);
  await host.run({ attended: true, allow: ["mcp_call"] });
  expect(host.of("tool.completed")[0].text).toMatch(/"decline".*another run/s);
  await host.call("runs.interrupt", { runId });
  await host.call("runs.wait", { runId });
  expect(host.of("decision.resolved")).toMatchObject([{ outcome: "withdrawn" }]);
});

test("the terminal names the server, shows its text as text, and takes a typed answer", async () => {
  const step = form({ city: { type: "string" } }, "Where\x1b[2J to?");
  await using app = await startApp({
    files: atHome({ odd: scripted({ ERA: "newer" }) }),
    script: [call(...step), say("Booked.")],
  });
  await using terminal = await openTerminal(app, { args: ALLOWED });
  terminal.send("Go.");
  await untilCard(terminal, "The MCP server odd asks: Where\\u{1b}[2J to?");
  terminal.press("down");
  terminal.press("down");
  terminal.send("Oslo");
  await terminal.until("Booked.");
  expect(app.model.requests[1].results[0].text).toContain('{"city":"Oslo"}');
});
