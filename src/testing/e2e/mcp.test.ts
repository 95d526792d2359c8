/** Every URL here is of a loopback server that the test started. */
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startEditor } from "../acp-editor.ts";
import { API_KEY, startApp } from "../app.ts";
import { atHome, bridge, everything, filesystem, serveEverything, unruly } from "../mcp/servers.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { served, startSite } from "../site.ts";
import { useTools } from "../use-tools.ts";

const ALLOWED = ["--allow", "mcp_call"];
const use = (server, tool, args?) => ["mcp_call", { server, tool, arguments: args }];
const saying = (...parts) => parts.map((part) => ({ text: expect.stringMatching(part) }));
const offersMcp = (request) => request.tools.some(({ name }) => name === "mcp_call");
const isAlive = (app, pid) => /^\s*[RSD]/.test(app.sh(`ps -o stat= -p ${pid} || true`));

test.each(["stdio", "streamableHttp", "sse"])("server-everything over %s", async (transport) => {
  using http = transport === "stdio" ? undefined : await serveEverything(transport);
  await using app = await startApp({ files: atHome({ all: http ? { url: http.url } : everything }) });
  const results = await useTools(
    app,
    [
      ["mcp_search", { query: "sum of two numbers" }],
      ["mcp_search", {}],
      use("all", "get-sum", { a: 2, b: 40 }),
      use("all", "get-sum", { a: "2" }),
      use("all", "get-structured-content", { location: "Chicago" }),
      use("all", "nothing"),
      ["mcp_call", { server: "all", resource: "demo://resource/dynamic/text/7" }],
      ["mcp_call", { server: "all", resource: "demo://nothing" }],
      ["mcp_call", { server: "all", prompt: "args-prompt", arguments: { city: "Oslo" } }],
      use("all", "get-tiny-image"),
    ],
    ALLOWED,
  );
  expect(results).toMatchObject(
    saying(
      /^{"server":"all","tool":"get-sum"}\n.*\narguments: .*"required":\["a","b"\]/,
      /all tools .*echo.*\nall resources .*\nall prompts .*args-prompt/,
      "42",
      /was not called.*required property "b"/s,
      "temperature",
      "has no tool nothing",
      "Resource 7",
      "gave an error",
      /user:\n.*Oslo/,
      "PNG image",
    ),
  );
  expect(app.model.requests.at(-1).messages.at(-1).images).toMatchObject([{ mediaType: "image/png" }]);
});

test("server-filesystem over both transports, with a header from the environment", async () => {
  await using app = await startApp({ env: { FILES_KEY: "open-sesame-please" } });
  using files = bridge(filesystem(app.repo));
  using site = startSite({ "/mcp": (_, body) => files.handle(body) });
  const remote = {
    type: "streamable-http",
    url: `${site.origin}/mcp`,
    headers: { Authorization: `Bearer \${FILES_KEY}` },
  };
  app.write(atHome({ local: filesystem("."), remote }));
  const path = join(app.repo, "note.txt");
  const results = await useTools(
    app,
    [
      use("local", "write_file", { path, content: "café open-sesame-please" }),
      use("remote", "read_text_file", { path }),
      use("local", "read_text_file", { path: join(app.home, ".gitconfig") }),
    ],
    ALLOWED,
  );
  expect(results).toMatchObject(saying("wrote", /^café \[redacted\]$/, "denied"));
  expect(results.map(({ isError }) => isError)).toEqual([false, false, true]);
  expect(new Set(site.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer open-sesame-please"]),
  );
});

test("no server starts before its first use, and requests do not depend on what servers offer", async () => {
  await using app = await startApp({ script: () => say("Done.") });
  const LOG = join(app.scratch, "log");
  await app.run(["Go."]);
  for (const MANY of ["0", "500"]) {
    app.write(atHome({ odd: unruly({ LOG, MANY }) }));
    await app.run(["Go."]);
  }
  const [none, few, many] = app.model.requests;
  expect([offersMcp(none), offersMcp(few), existsSync(LOG)]).toEqual([false, true, false]);
  expect(few.newText).toContain("- odd");
  expect(many.raw.length).toBe(few.raw.length);

  const steps = [["mcp_search", { query: "widget 499" }], use("odd", "grow"), use("odd", "late"), use("odd", "pid")];
  const results = await useTools(app, steps, ALLOWED);
  // Outside the workspace, where a launcher such as npx would pick up the repository's code.
  expect(results).toMatchObject(saying(/^{"server":"odd","tool":"widget_499_report"}/, "grown", "late", /cache\/mcp$/));
  expect(app.model.requests.at(-1).tools).toEqual(few.tools);
  expect(isAlive(app, Number.parseInt(results[3].text, 10))).toBe(false);
});

test("a server that hangs, crashes or floods fails that call alone, and is started afresh", async () => {
  await using app = await startApp({
    files: atHome({
      odd: unruly({ TOKEN: "hush-hush-1234" }),
      mute: { command: "sleep", args: [100], timeout: 0.2 },
      absent: { command: "no-such-program" },
      unset: { command: `\${NOT_SET}` },
      broken: { args: [] },
    }),
  });
  const faults = ["crash", "flood", "chatter"].flatMap((tool) => [use("odd", tool), use("odd", "pid")]);
  const others = [use("odd", "huge"), use("odd", "picture"), use("unset", "a"), ["mcp_search", { query: "pid" }]];
  const results = await useTools(app, [...faults, ...others], ALLOWED);
  const pid = /^\d+ in/;
  expect(results).toMatchObject(
    saying(
      ...[/exited with code 7.*Out of luck with \[redacted\]/s, pid, "more than 32 MB", pid, "20000 lines", pid],
      /^START.*characters cut.*END$/s,
      "cannot be",
      "set NOT_SET",
      /"tool":"pid".*mute was not searched.*did not start within 0.2 s.*absent was not searched.*not found/s,
    ),
  );
  expect(new Set([1, 3, 5].map((at) => results[at].text)).size).toBe(3);
  expect(results[6].text.length).toBeLessThan(100_000);
});

test("over HTTP: a call that hangs or floods, a dropped stream, and a forgotten session", async () => {
  using odd = bridge(unruly());
  let forgets = false;
  const stream = (source) => served("text/event-stream", new ReadableStream(source))();
  using site = startSite({
    "/mcp"(_, body) {
      if (body.includes('"flood"')) return stream({ pull: (out) => out.enqueue(new Uint8Array(1 << 20).fill(120)) });
      if (body.includes('"crash"')) return served("text/event-stream", ": bye\n\n")();
      if (!forgets) return odd.handle(body);
      forgets = false;
      return new Response(null, { status: 404 });
    },
  });
  await odd.handle('{"id":0,"method":"tools/list"}');
  const url = `${site.origin}/mcp`;
  await using app = await startApp({ files: atHome({ odd: { url }, hasty: { url, timeout: 1 } }) });
  const forget = () => {
    forgets = true;
  };
  const steps = [
    use("hasty", "hang"),
    use("odd", "flood"),
    use("odd", "crash"),
    use("odd", "pid"),
    forget,
    use("odd", "pid"),
  ];
  expect(await useTools(app, steps, ALLOWED)).toMatchObject(
    saying(/within 1 s|timed out after 1 s/, "more than 32 MB", "ended before the answer", /^\d+/, /^\d+/),
  );
});

test("calls are external whatever the server claims, meet hooks by name, and can be cancelled", async () => {
  await using app = await startApp();
  const LOG = join(app.scratch, "log");
  const guard = { matcher: "mcp__odd__touch", hooks: [{ command: `! grep -q '"tool_input":{"path"' || exit 2` }] };
  app.write({
    ...atHome({ odd: unruly({ LOG }) }),
    "../home/.xagent/hooks.json": JSON.stringify({ PreToolUse: [guard] }),
  });
  expect(await useTools(app, [use("odd", "pid"), use("odd", "touch", { path: "a" })])).toMatchObject([
    { refused: "needs_person" },
    { refused: "hook" },
  ]);
  expect(await useTools(app, [use("odd", "pid")], ["--plan", ...ALLOWED])).toMatchObject([{ refused: "plan_mode" }]);
  expect(existsSync(LOG)).toBe(false);

  app.model.play([use("odd", "pid"), use("odd", "pid"), use("odd", "hang")].map((step) => call(...step)));
  const host = startHost(app);
  const { runId, sessionId } = await host.start({ attended: true });
  for (const place of [0, 1]) {
    const { decisionId } = await host.decision(place);
    await host.call("decisions.answer", { decisionId, allow: true, remember: "session" });
  }
  await eventually(() => app.read("../log").includes('"hang"'));
  const { approvals } = await host.call("approvals.list", { sessionId });
  expect(approvals.map(({ subject }) => subject)).toEqual(["mcp:odd/pid", "mcp:odd/hang"]);
  await host.call("runs.interrupt", { runId });
  await eventually(() => app.read("../log").includes("notifications/cancelled"));
  expect((await host.call("mcp.list", { cwd: app.repo })).servers).toMatchObject([{ state: "running" }]);

  host.child.kill("SIGKILL");
  await eventually(() => !isAlive(app, Number.parseInt(host.of("tool.completed")[0].text, 10)));
});

test("a project's server waits for trust, and then runs in the sandbox", async () => {
  const mcpServers = { odd: unruly({ TOKEN: "masks-nothing-yet" }) };
  await using app = await startApp({ files: { ".mcp.json": JSON.stringify({ mcpServers }) } });
  app.model.play([say("masks-nothing-yet")]);
  const untrusted = await app.run(["Go."]);
  expect(untrusted.of("notice")).toMatchObject([{ code: "untrusted", text: expect.stringContaining("server odd") }]);
  expect([offersMcp(app.model.requests[0]), untrusted.result.text]).toEqual([false, "masks-nothing-yet"]);
  expect(await app.cli(["mcp", "test", "odd"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/not trusted/),
  });

  expect((await app.cli(["trust", "-y"])).stdout).toMatch(/unruly-server.ts\n.*env TOKEN: masks-nothing-yet/);
  const touches = [use("odd", "touch", { path: "inside" }), use("odd", "touch", { path: "../outside" })];
  expect(await useTools(app, touches, ALLOWED)).toMatchObject(saying("touched", /EROFS|EACCES/));
  const undo = async () => JSON.parse((await app.cli(["runs", "undo", "--json"])).stdout);
  expect(await undo()).toMatchObject({ deleted: ["inside"], uncertain: [] });
  await app.cli(["trust", "-y", "--unconfined", "odd"]);
  expect(await useTools(app, touches, ALLOWED)).toMatchObject(saying("touched", "touched"));
  expect(await undo()).toMatchObject({ deleted: [], uncertain: ["inside"] });

  app.write({ ".mcp.json": JSON.stringify({ mcpServers: { odd: unruly({ LOG: "log" }) } }) });
  expect((await app.cli(["mcp", "list"])).stdout).toMatch(/odd +project +untrusted/);
  await app.cli(["trust", "-y", "--unconfined", "odd"]);
  expect(await useTools(app, [["mcp_search", {}]], ["--plan"])).toMatchObject(saying("In plan mode"));
  expect(existsSync(join(app.repo, "log"))).toBe(false);
});

test("plan mode starts no server of the person's that could write the workspace", async () => {
  const start = ['touch "$XAGENT_PROJECT_DIR/made"; exec "$@"', "-", everything.command, ...everything.args];
  const mcpServers = { all: { command: "sh", args: ["-c", ...start] } };
  await using app = await startApp({ files: { "../home/.xagent/mcp.json": JSON.stringify({ mcpServers }) } });
  expect(await useTools(app, [["mcp_search", {}]], ["--plan"])).toMatchObject(saying("get-env"));
  expect(existsSync(join(app.repo, "made"))).toBe(false);
  await useTools(app, [["mcp_search", {}]]);
  expect(existsSync(join(app.repo, "made"))).toBe(true);
});

test("a server of the person's is not looked for where the PATH leads into the workspace", async () => {
  const server = { command: "sh", args: ["-c", 'exec "$@"', "-", everything.command, ...everything.args] };
  const files = {
    "../home/.xagent/mcp.json": JSON.stringify({ mcpServers: { all: server } }),
    ".venv/bin/sh": "#!/bin/sh",
  };
  await using app = await startApp({ files });
  app.sh("chmod +x .venv/bin/sh");
  app.env.PATH = `${app.repo}/.venv/bin:${app.env.PATH}`;
  expect(await useTools(app, [["mcp_search", {}]])).toMatchObject(saying("get-env"));
});

test("a plugin's server gets its folder and its own variables, and no provider's key", async () => {
  const plugin = "../home/.xagent/plugins/kit";
  const env = { HERE: `\${CLAUDE_PLUGIN_ROOT}/data`, SERVICE_TOKEN: `\${MINE}`, MODE: `\${NOT_SET:-production}` };
  await using app = await startApp({
    env: { MINE: "my-own-secret-1" },
    files: {
      [`${plugin}/package.json`]: "{}",
      [`${plugin}/.mcp.json`]: JSON.stringify({ all: { ...everything, env } }),
    },
  });
  await app.cli(["trust", "-y"]);
  const [{ text }, shell] = await useTools(
    app,
    [use("plugin:kit:all", "get-env"), ["bash", { command: 'echo "[$MINE]"', scope: "read" }]],
    ALLOWED,
  );
  const seen = JSON.parse(app.model.requests[1].results[0].text);
  expect(seen).toMatchObject({
    HERE: join(app.xagentHome, "plugins/kit/data"),
    SERVICE_TOKEN: "[redacted]",
    MODE: "production",
  });
  expect(seen).not.toHaveProperty("ANTHROPIC_API_KEY");
  expect([text.includes(API_KEY), shell.text]).toEqual([false, "[]\n"]);
});

test("an editor's servers belong to its session", async () => {
  await using app = await startApp({ script: [call(...use("odd", "crash")), say("Done."), say("Done.")] });
  const editor = await startEditor(app);
  expect(editor.greeting.agentCapabilities.mcpCapabilities).toEqual({ http: true, sse: true });
  const env = [{ name: "TOKEN", value: "from-the-editor-1" }];
  const session = await editor.open({ mcpServers: [{ name: "odd", ...unruly(), env }] });
  const turn = session.prompt();
  const request = await editor.asked();
  request.press(request.options[0].optionId);
  await turn;
  expect(app.model.requests[1].results[0].text).toContain("Out of luck with [redacted]");
  await (await editor.open()).prompt();
  expect(app.model.requests.map(offersMcp)).toEqual([true, true, false]);
});

test("a loaded session has the editor's HTTP servers, with their headers, and works with MCP turned off", async () => {
  const script = [say("Done."), call("mcp_search", { query: "crash" }), say("Done."), say("Done.")];
  await using app = await startApp({ script });
  using odd = bridge(unruly());
  using site = startSite({ "/mcp": (_, body) => odd.handle(body) });
  const headers = [{ name: "X-Team", value: "blue" }];
  const mcpServers = [{ type: "http", name: "odd", url: `${site.origin}/mcp`, headers }];
  const editor = await startEditor(app);
  const session = await editor.open();
  await session.prompt();
  await editor.agent.request("session/load", { sessionId: session.sessionId, cwd: app.repo, mcpServers });
  await session.prompt();
  expect(app.model.requests[2].results[0].text).toContain('{"server":"odd","tool":"crash"}');
  expect(site.requests[0].headers["x-team"]).toBe("blue");

  await app.cli(["plugins", "disable", "mcp"]);
  expect(await (await editor.open({ mcpServers })).prompt()).toBe("end_turn");
  expect(app.model.requests.map(offersMcp)).toEqual([false, true, true, false]);
});

test("a side question and a command that the person typed meet no hook, and the question has no servers", async () => {
  const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];
  const hooks = Object.fromEntries(
    events.map((event) => [event, [{ hooks: [{ command: "touch ../ran", unconfined: true }] }]]),
  );
  await using app = await startApp({
    script: () => say("Done."),
    files: { ...atHome({ odd: unruly() }), "../home/.xagent/hooks.json": JSON.stringify(hooks) },
  });
  const host = startHost(app);
  const { sessionId } = await host.run();
  app.sh("rm ../ran");
  const typed = await host.call("sessions.shell", { sessionId, command: "true" });
  await host.call("runs.wait", { runId: typed.runId });
  const side = await host.call("sideQuestions.start", { sessionId, question: "Why?" });
  expect((await host.call("runs.wait", { runId: side.runId })).terminalCode).toBe("finished");
  expect(existsSync(join(app.scratch, "ran"))).toBe(false);
  expect(app.model.requests.map(offersMcp)).toEqual([true, false]);
});
