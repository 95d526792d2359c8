/** Adding servers, signing in to them and trusting them, at the command line and in the terminal. */
import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { startOAuthServer } from "../mcp/oauth-server.ts";
import { atHome, bridge, unruly } from "../mcp/servers.ts";
import { say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, spawnTerminal } from "../terminal.ts";
import { useTools } from "../use-tools.ts";

const HOME_FILE = "../home/.xagent/mcp.json";

test("add, list, test and remove keep what else is in the file", async () => {
  const files = { [HOME_FILE]: '\ufeff{"mine": "a//b", "mcpServers": {},}\r\n', "server.js": "" };
  await using app = await startApp({ files });
  const mcp = (...args) => app.cli(["mcp", ...args]);
  const { command, args } = unruly();
  await mcp("add", "odd", "-e", "A=b=c", "--", command, ...args, "--api-key", "plain-as-day-1");
  await mcp("add", "mine", "--", "node", "server.js");
  await mcp("add", "-s", "project", "web", "https://example.invalid/mcp", "-H", `X-Key: \${KEY}`);
  expect(JSON.parse(app.read(HOME_FILE))).toMatchObject({
    mine: "a//b",
    mcpServers: { odd: { command, env: { A: "b=c" } }, mine: { args: [join(app.repo, "server.js")] } },
  });
  expect(statSync(join(app.repo, HOME_FILE)).mode & 0o777).toBe(0o600);
  const { servers } = JSON.parse((await mcp("list", "--json")).stdout);
  expect(servers).toMatchObject([
    { name: "odd", state: "idle", target: expect.stringMatching(/--api-key \[redacted\]$/) },
    { name: "mine" },
    { name: "web", source: "project", transport: "http", state: "untrusted" },
  ]);
  expect(await mcp("test", "odd")).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/works.*tool +pid/s) });
  expect(await mcp("test")).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/mine failed: it exited/) });

  await mcp("remove", "web");
  expect(JSON.parse(app.read(".mcp.json"))).toEqual({ mcpServers: {} });
  app.write({ ".mcp.json": "{} // ours" });
  const mistakes = [
    [["add", "odd", "x"], "already has"],
    [["add", "-s", "project", "new", "x"], "has comments"],
    [["add", "-t", "http", "new", "example.invalid"], "must start with https://"],
    [["remove", "web"], "no server web"],
    [["login", "odd"], "local program"],
  ];
  for (const [args, why] of mistakes)
    expect(await mcp(...args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(why) });
});

test("OAuth: sign in, refresh, lose the grant, and sign out, with no token in sight", async () => {
  using odd = bridge(unruly());
  using server = startOAuthServer(odd.handle);
  await using app = await startApp({ files: atHome({ odd: { url: server.url, headers: { "X-Team": "blue" } } }) });
  const pid = ["mcp_call", { server: "odd", tool: "pid" }];
  const texts = async (...steps) => (await useTools(app, steps, ["--allow", "mcp_call"])).map(({ text }) => text);
  const [wantsLogin, works] = [expect.stringContaining("xagent mcp login odd"), expect.stringMatching(/^\d+ in/)];
  expect(await texts(pid)).toEqual([wantsLogin]);
  expect(server.authority.requests).toEqual([]);

  const login = app.spawn(["mcp", "login", "odd"]);
  const page = await eventually(() => login.lines.find((line) => line.startsWith("http")));
  const callback = new URL(page).searchParams.get("redirect_uri");
  expect((await fetch(`${callback}?code=another&state=wrong`)).status).toBe(400);
  expect(await (await fetch(page)).text()).toContain("signed in");
  expect(await login.ended).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Signed in to odd") });
  expect(app.sh("stat -c %a $XAGENT_HOME/state/mcp-logins/*")).toBe("600\n");

  const expire = () => Object.assign(server.live, { access: "" });
  const revoke = () => Object.assign(server.live, { access: "", refresh: "" });
  app.write({ leak: "access-word-1 refresh-word-2" });
  const read = ["read", { path: "leak" }];
  expect(await texts(pid, expire, pid, read, revoke, pid)).toEqual([
    works,
    works,
    expect.stringContaining("[redacted] [redacted]"),
    wantsLogin,
  ]);
  expect(server.authority.requests.filter(({ headers }) => headers["x-team"])).toEqual([]);

  // From another machine, the person pastes the address that their browser could not load.
  const host = startHost(app);
  const named = { cwd: app.repo, name: "odd" };
  const { loginId, url } = await host.call("mcp.login", named);
  expect(await host.call("mcp.finishLogin", { loginId, wait: false })).toEqual({ signedIn: false });
  const redirectUrl = (await fetch(url, { redirect: "manual" })).headers.get("location");
  await host.call("mcp.finishLogin", { loginId, redirectUrl });
  expect((await host.call("mcp.test", named)).ok).toBe(true);
  await app.cli(["mcp", "logout", "odd"]);
  expect((await host.call("mcp.test", named)).problem).toEqual(wantsLogin);

  const denied = await host.call("mcp.login", named);
  const { redirect_uri, state } = Object.fromEntries(new URL(denied.url).searchParams);
  await fetch(`${redirect_uri}?error=access_denied&state=${state}`);
  await expect(host.call("mcp.finishLogin", { loginId: denied.loginId })).rejects.toThrow("access_denied");
});

test("the terminal asks for trust, shows all of a long command first, and asks again after a change", async () => {
  const hooks = (command) => ({ ".xingular/hooks.json": JSON.stringify({ Stop: [{ hooks: [{ command }] }] }) });
  await using app = await startApp({
    script: () => say("Answered."),
    files: { ...hooks(`true${"\n".repeat(20)}touch the-end`), ".mcp.json": JSON.stringify({ odd: unruly() }) },
  });
  const trusts = async () => JSON.parse((await app.cli(["trust", "--json"])).stdout).items.map(({ trust }) => trust);
  await using terminal = spawnTerminal(app, { args: ["first of all"] });
  await terminal.until("All 2 that are new");
  terminal.press("enter");
  await terminal.until(/Enter shows \d+ more lines/);
  terminal.send("yes");
  await terminal.until("touch the-end");
  expect(await trusts()).toEqual(["undecided", "undecided"]);
  expect(app.model.requests).toEqual([]);
  // With nothing left to decide, the page closes and the first request goes out.
  terminal.press("enter");
  await terminal.until("/trust shows what you decided");
  expect(await trusts()).toEqual(["trusted", "trusted"]);
  await eventually(() => existsSync(join(app.repo, "the-end")));
  const host = startHost(app);
  await host.call("runs.wait", { runId: (await host.call("runs.list", {})).runs[0].runId });
  app.write(hooks("echo changed"));
  terminal.send("hello");
  await terminal.until("wants to start programs");
  await terminal.until("│ echo changed");
  terminal.press("ctrl+x");
  await terminal.untilGone("wants to start programs");
  expect(await trusts()).toEqual(["trusted", "declined"]);
});

test("/connections shows each server's state, signs in, and lists what it offers", async () => {
  using odd = bridge(unruly());
  using server = startOAuthServer(odd.handle);
  await using app = await startApp({ files: atHome({ odd: { url: server.url }, broken: {} }) });
  await using terminal = await openTerminal(app, { env: { BROWSER: "true" } });
  terminal.send("/connections");
  await terminal.until(/odd .*starts on first use.*Not loaded.*mcp\.json/s);
  terminal.press("enter");
  await terminal.until("needs a sign-in");
  terminal.press("ctrl+y");
  await terminal.until("in your browser");
  await fetch(await eventually(() => terminal.copied[0]));
  await terminal.until(/odd .*running/);
  terminal.press("enter");
  await terminal.until(/crash +The crash tool/);
});
