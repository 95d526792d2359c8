/** Which hosts a command reaches, and how the person is asked. */
import { afterAll, beforeEach, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { ADDRESSES, inOwnNetwork } from "../own-network.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { LEVELS, startShell, UNSUPERVISED } from "../shell.ts";
import { served, startSite } from "../site.ts";

const NO_MANAGERS =
  "mkdir ../bin; for name in bash sh curl cat sleep git mkdir; do ln -s $(command -v $name) ../bin; done";
const get = (host) => `curl -sS http://${host}/`;

/** It has no package manager, so none is asked. */
async function startPlain(network = [], { level = {}, ...options } = {}) {
  const app = await startShell(level, { ...options, config: { sandbox: { network }, ...options.config } });
  app.sh(NO_MANAGERS);
  app.env.PATH = `${app.scratch}/bin`;
  return app;
}

function playing(app, ...inputs) {
  app.model.play([...inputs.map((input) => call("bash", input.command ? input : { command: input })), say("Done.")]);
}
const ATTENDED = { attended: true, permission: "auto" };

await inOwnNetwork(import.meta.path, () => {
  const pages = { "/": served("text/plain", "hello\n") };
  const site = startSite(pages, undefined, { hostname: "0.0.0.0", port: 80 });
  const other = startSite(pages, undefined, { hostname: "0.0.0.0", port: 8080 });
  const reached = () => [...site.requests, ...other.requests].map(({ url }) => url.host);
  beforeEach(() => {
    site.requests.length = other.requests.length = 0;
  });
  afterAll(() => [site, other].map((server) => server[Symbol.dispose]()));

  test.each(LEVELS)("$name: listed hosts are reached, others are refused, and the run is not failed", async (level) => {
    await using app = await startPlain(["a.test:80", "*.b.test"], { level });
    const hosts = ["a.test", "localhost", "dev.test", "api.b.test:8080", "a.test:8080", "b.test"];
    const { results, exitCode, stderr } = await app.play([
      ...hosts.map(get),
      `curl -sS --noproxy '*' ${ADDRESSES.office}`,
    ]);
    expect(reached()).toEqual(hosts.slice(0, 4));
    expect(results[5].text).toContain("The sandbox refused to reach b.test. That needs an approval");
    expect(results[6].text).toMatch(/connect to 10\.9\.0\.2:80 without the proxy.*net:\*/);
    expect(stderr).toContain("pass --allow net:a.test:8080.");
    expect(stderr).toContain("pass --allow net:b.test.");
    expect(exitCode).toBe(0);
  });

  test("--allow opens a host or all, Full Permission asks nothing, and a bad name is refused at once", async () => {
    await using app = await startPlain();
    await app.play([get("a.test"), { command: get("a.test"), grants: ["net:a.test"] }, get("b.test")], {
      flags: ["--auto", "--allow", "net:A.test."],
    });
    await app.play([`curl -sS --noproxy '*' docs.test`], { flags: ["--auto", "--allow", "net:*"] });
    await app.play([get("other.test")], { flags: ["--full-permission"] });
    expect(reached()).toEqual(["a.test", "a.test", "docs.test", "other.test"]);
    const { results } = await app.play([{ command: get("b.test"), grants: ["net:b.test"] }]);
    expect(results[0].refused).toBe("needs_person");
    expect((await app.cli(["run", "--allow", "net:https://a.test", "Go."])).stderr).toContain("with no scheme or path");
    app.configure({ sandbox: { network: ["a.test/path"] } });
    expect((await app.cli(["run", "Go."])).stderr).toMatch(/sandbox\.network.*no scheme or path/);
  });

  test("an allowed name does not lead to a link-local address, until that is named too", async () => {
    await using app = await startPlain(["misleading.test"]);
    const { results } = await app.play([get("misleading.test")]);
    expect(results[0].text).toContain(`needs the grant net:${ADDRESSES.linkLocal}`);
    expect(reached()).toEqual([]);
    await app.play([get("misleading.test")], { flags: ["--auto", "--allow", `net:${ADDRESSES.linkLocal}`] });
    expect(reached()).toEqual(["misleading.test"]);
  });

  test("where hosts cannot be told apart there is no network, and net:* opens it for one command", async () => {
    await using app = await startPlain(["a.test"], { level: UNSUPERVISED[0] });
    const { results, stderr } = await app.play([get("a.test")]);
    expect(results[0].text).toContain("unless they have the grant net:*");
    expect(stderr).toContain("--allow 'net:*'");
    await app.play([get("a.test"), { command: get("b.test"), grants: ["net:*"] }], { flags: ["--full-permission"] });
    expect(reached()).toEqual(["b.test"]);
  });

  test("a connection waits for the person: once, for the project or always, until that is revoked", async () => {
    await using app = await startPlain();
    const host = startHost(app);
    const twice = `${get("a.test")} & ${get("a.test")}; wait; ${get("a.test")}`;
    playing(app, twice, get("a.test"), get("a.test"), get("b.test"), get("docs.test"));
    const { runId } = await host.start(ATTENDED);
    const first = await host.decision();
    expect(first).toMatchObject({ waiting: "command", action: { hosts: ["a.test"], command: twice } });
    expect(reached()).toEqual([]);
    const answers = [
      { allow: true },
      { allow: true, remember: "workspace" },
      { allow: true, remember: "always" },
      { allow: false, note: "use the mirror" },
    ];
    for (const [at, answer] of answers.entries()) {
      await host.call("decisions.answer", { decisionId: (await host.decision(at)).decisionId, ...answer });
    }
    await host.call("runs.wait", { runId });
    expect(reached()).toEqual([...Array(5).fill("a.test"), "b.test"]);
    expect(host.of("tool.completed").at(-1).text).toContain("reach docs.test. The person denied that: use the mirror");

    const unattended = async (cwd) => {
      site.requests.length = 0;
      playing(app, `${get("a.test")}; ${get("b.test")}`);
      await host.run({ permission: "auto", cwd });
      return reached();
    };
    app.sh("mkdir ../elsewhere; git worktree add -q ../tree");
    const tree = `${app.scratch}/tree`;
    expect(await unattended(tree)).toEqual(["a.test", "b.test"]);
    expect(await unattended(app.repo)).toEqual(["a.test", "b.test"]);
    expect(await unattended(`${app.scratch}/elsewhere`)).toEqual(["b.test"]);
    const { approvals } = await host.call("approvals.list", { cwd: tree });
    expect(approvals.map(({ scope, subject }) => `${scope} ${subject}`)).toEqual([
      "workspace net:a.test",
      "always net:b.test",
    ]);
    for (const { approvalId } of approvals) await host.call("approvals.revoke", { approvalId });
    expect(await unattended(app.repo)).toEqual([]);
  });

  test("waiting does not use up the timeout, and a question goes with its command", async () => {
    await using app = await startPlain();
    const host = startHost(app);
    playing(app, { command: get("a.test"), timeout: 2 }, `${get("b.test")} & until [ -e done ]; do sleep 0.05; done`);
    const { runId } = await host.start(ATTENDED);
    const { decisionId } = await host.decision();
    await Bun.sleep(2_100);
    await host.call("decisions.answer", { decisionId, allow: true });
    await host.decision(1);
    app.write({ done: "" });
    expect((await host.call("runs.wait", { runId })).status).toBe("completed");
    expect(host.of("decision.resolved").map(({ outcome }) => outcome)).toEqual(["allowed", "withdrawn"]);
    const texts = host.of("tool.completed").map(({ text }) => text);
    expect(texts).toEqual(["hello\n", expect.stringContaining("run it again with the grant net:b.test")]);
  });

  test("a job asks while no run is live, and its question goes with its process", async () => {
    await using app = await startPlain();
    const host = startHost(app);
    playing(app, {
      command: `until [ -e go ]; do sleep 0.05; done; ${get("a.test")}; ${get("b.test")}`,
      background: true,
    });
    const { sessionId } = await host.run(ATTENDED);
    app.write({ go: "" });
    const { decisionId, waiting } = await host.decision();
    expect(waiting).toBe("job");
    await host.call("decisions.answer", { decisionId, allow: true, note: "Only this once." });
    await host.decision(1);
    expect(reached()).toEqual(["a.test"]);
    app.model.play([say("Noted.")]);
    await host.run({ ...ATTENDED, sessionId });
    expect(app.model.requests.at(-1).newText).toContain("Only this once.");
    const second = startHost(app);
    const pending = async () => (await second.call("decisions.wait", { sessionId })).pending;
    expect(await pending()).toHaveLength(1);
    expect((await second.call("ps.list", {})).runs).toMatchObject([{ status: "completed", state: "waiting" }]);
    host.child.kill("SIGKILL");
    await host.ended;
    await eventually(async () => (await pending()).length === 0);
  });

  test("a grant in the call is asked before it runs, and only a host can be allowed always", async () => {
    await using app = await startPlain();
    const host = startHost(app);
    playing(app, { command: get("api.b.test"), grants: ["net:*.b.test"] }, { command: "true", grants: ["net:*"] });
    await host.start(ATTENDED);
    const always = async (at) =>
      host.request("decisions.answer", {
        decisionId: (await host.decision(at)).decisionId,
        allow: true,
        remember: "always",
      });
    expect((await always(0)).result.outcome).toBe("allowed");
    expect((await always(1)).error.message).toContain("Only a host");
    expect(reached()).toEqual(["api.b.test"]);
  });

  test("a host program's policy has its say on a new host, even with Full Permission", async () => {
    await using app = await startPlain();
    const verdict = ({ grants }) => ({ allow: !grants.includes("net:b.test"), reason: "not that one" });
    const host = startHost(app, { callbacks: { "host.scope": verdict, "host.authorize": verdict } });
    await host.call("host.register", { policy: true });
    playing(app, `${get("a.test")}; ${get("b.test")}`);
    await host.run({ permission: "full" });
    expect([reached(), host.of("tool.completed")[0].text]).toEqual([
      ["a.test"],
      expect.stringContaining("not that one"),
    ]);
  });

  test("a hook reaches the allowed hosts, and the person is told of another", async () => {
    await using app = await startPlain(["a.test"]);
    const hooks = [{ type: "command", command: `${get("a.test")} >&2; ${get("b.test")} >&2` }];
    app.write({ [`${app.xagentHome}/hooks.json`]: JSON.stringify({ hooks: { PreToolUse: [{ hooks }] } }) });
    const { stderr } = await app.play(["true"]);
    expect([reached(), stderr]).toEqual([
      ["a.test"],
      expect.stringContaining("b.test. To allow it, add it to sandbox.network"),
    ]);
  });

  test("a run that had the whole network continues with what the settings now allow", async () => {
    await using app = await startApp({
      config: { sandbox: { network: true } },
      script: [call("bash", { command: "true" }), call("bash", { command: "true" }), say("Later.")],
    });
    const host = startHost(app);
    const { runId, status } = await host.run({ permission: "auto", limits: { toolCalls: 1, slices: 1 } });
    expect(status).not.toBe("completed");
    app.configure({ sandbox: { network: ["a.test"] } });
    playing(app, get("a.test"));
    await host.call("runs.wait", { runId: (await host.call("runs.continue", { runId })).runId });
    expect(host.of("run.started").map(({ pins }) => pins.sandbox.hosts)).toEqual([undefined, ["a.test"]]);
    expect(reached()).toEqual(["a.test"]);
  });
});
