import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { MODELS, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";

const names = (count) => Array.from({ length: count }, (_, place) => `name${place}`);
const ask = async (app, ...args) => JSON.parse((await app.cli(["rpc", ...args])).stdout);

test("32 processes that start together on a home that does not exist lose nothing", async () => {
  const work = (name) =>
    calls(["grep", { pattern: "needle", path: "a.txt" }], ["bash", { command: `echo ${name} > ${name}` }]);
  await using app = await startApp({
    files: { "a.txt": "needle\n" },
    env: { XAGENT_MODEL: MODELS.anthropic },
    script: ({ results, newText }) => (results.length > 0 ? say("Done.") : work(newText.match(/name\d+/g).at(-1))),
  });
  rmSync(app.xagentHome, { recursive: true });

  const runs = await Promise.all(names(32).map((name) => app.run(["--auto", name])));
  for (const [place, { result, outcomes, stderr }] of runs.entries()) {
    expect([result.terminalCode, stderr, app.read(`name${place}`)]).toEqual(["finished", "", `name${place}\n`]);
    expect(outcomes).toMatchObject([{ text: expect.stringContaining("needle") }, { isError: false }]);
  }
  const host = startHost(app);
  const { sessions } = await host.call("sessions.list", {});
  expect(sessions.map(({ title }) => title).sort()).toEqual(names(32).sort());
  for (const { events } of runs)
    expect((await host.call("runs.events", { runId: events[0].runId })).events).toEqual(events);
  using store = new Database(join(app.xagentHome, "state/xagent.db"));
  expect(store.query("PRAGMA integrity_check").values()).toEqual([["ok"]]);
});

test("16 processes that write accounts, servers, trust and approvals at once lose none", async () => {
  const all = names(16);
  const mcpServers = Object.fromEntries(all.map((name) => [name, { command: "true", args: [name] }]));
  await using app = await startApp({
    files: { ".mcp.json": JSON.stringify({ mcpServers }) },
    script: ({ results, newText }) =>
      results.length > 0 ? say("Done.") : call("bash", { command: `touch ${/name\d+/.exec(newText)[0]}` }),
  });
  const cwd = app.repo;
  const { items } = await ask(app, "trust", "list", JSON.stringify({ cwd }));
  rmSync(join(app.xagentHome, "state"), { recursive: true });
  const hosts = all.map(() => startHost(app));
  /** Every process is up and waiting before any of them writes. */
  const together = (write) => Promise.all(hosts.map((host, place) => write(host, all[place])));

  await together(async (host, name) => {
    await host.start({ prompt: name, attended: true });
    await host.decision();
  });
  await together(async (host) => {
    const { decisionId } = await host.decision();
    await host.call("decisions.answer", { decisionId, allow: true, remember: "workspace" });
    await host.until("run.settled");
  });
  await together((host, name) => host.call("trust.grant", { cwd, ids: [items.find((item) => item.name === name).id] }));
  await together((host, name) => host.call("accounts.add", { provider: "openai", name, key: `key-of-${name}` }));
  await together((host, name) => host.call("mcp.add", { cwd, name: `own-${name}`, server: { command: "true" } }));

  const each = (describe) => new Set(all.map(describe));
  const { approvals } = await ask(app, "approvals", "list");
  expect(new Set(approvals.map(({ subject }) => /name\d+/.exec(subject)[0]))).toEqual(new Set(all));
  const trusted = (await ask(app, "trust", "list", JSON.stringify({ cwd }))).items;
  expect(new Set(trusted.map(({ name, trust }) => `${name} ${trust}`))).toEqual(each((name) => `${name} trusted`));
  const stored = (file) => JSON.parse(app.read(join(app.xagentHome, file)));
  expect(new Set(Object.values(stored("state/secrets.json")).map(({ key }) => key))).toEqual(
    each((name) => `key-of-${name}`),
  );
  expect(new Set(Object.keys(stored("mcp.json").mcpServers))).toEqual(each((name) => `own-${name}`));
});
