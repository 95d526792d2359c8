import { describe, expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { MIGRATIONS } from "../../store/migrations.ts";
import { startApp } from "../app.ts";
import { commandTree, unknownFlags } from "../command-tree.ts";
import { say } from "../model-server/script.ts";
import { XAGENT } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { contractOf } from "./contract.ts";

const RELEASES = [...new Bun.Glob("*/contract.txt").scanSync(import.meta.dir)].map(dirname);

test("a release is on record", () => expect(RELEASES).toContain("0.1.0"));

describe.each(RELEASES)("release %s", (version) => {
  const folder = join(import.meta.dir, version);

  test("its commands, flags, exit codes, config, methods and events all still stand", async () => {
    const now = new Set(await contractOf(await Bun.$`${XAGENT} rpc schema`.json()));
    const promised = (await Bun.file(join(folder, "contract.txt")).text()).trimEnd().split("\n");
    expect(promised.filter((promise) => !now.has(promise))).toEqual([]);
  });

  test("its home opens whole, and its session goes on", async () => {
    await using app = await startApp({ script: [say("Three.")] });
    await Bun.$`tar -xzf ${join(folder, "home.tar.gz")} -C ${app.xagentHome}`;
    const { sessionId, answers, migrations } = await Bun.file(join(app.xagentHome, "recorded.json")).json();
    expect(MIGRATIONS.slice(0, migrations.length)).toEqual(migrations);
    const host = startHost(app);
    for (const { method, params, result } of answers) {
      expect({ method, ...(await host.request(method, params)) }).toMatchObject({ method, result });
    }
    const { entries } = await host.call("sessions.get", { sessionId });
    const { runId, calls } = entries.find((entry) => entry.calls?.length);
    const { events } = await host.call("runs.events", { runId });
    expect(calls[0].display).toMatchObject({ verb: expect.any(String) });
    expect(events.find(({ type }) => type === "tool.started").display).toEqual(calls[0].display);
    expect((await host.call("accounts.list", {})).accounts.map(({ name }) => name)).toContain("work");
    expect((await host.run({ sessionId, prompt: "Go on.", variant: "team" })).text).toBe("Three.");
    expect(app.model.requests[0].raw).toMatch(/Be brief.*A summary/s);
  });
});

test("every --help has an example, whose flags exist", async () => {
  const wrong = [];
  const tree = await commandTree();
  for (const [path, command] of tree) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    if (path === "rpc") help = await Bun.$`${XAGENT} rpc --help`.text();
    const examples = help.split(/^Examples?:$/m)[1] ?? "";
    if (!examples.includes(`xagent ${path}`)) wrong.push(path);
    wrong.push(...unknownFlags(tree, examples));
  }
  expect(wrong).toEqual([]);
});
