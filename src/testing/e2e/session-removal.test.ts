import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";

function stateFiles(app) {
  const state = join(app.xagentHome, "state");
  const paths = readdirSync(state, { recursive: true }).map((name) => join(state, name));
  return paths.filter((path) => statSync(path).isFile() && !path.includes("/state/bin/"));
}

test("a removed session's text is in no file, while another process has the store open, and the space is back", async () => {
  await using app = await startApp({ script: [say("A kestrel.")] });
  const host = startHost(app);
  const kept = await host.run({ prompt: "Name a bird." });
  const holding = (word) => stateFiles(app).filter((path) => readFileSync(path).includes(word));
  const size = () => stateFiles(app).reduce((sum, path) => sum + statSync(path).size, 0);
  const before = size();

  app.model.play([say(`zqxjword ${crypto.getRandomValues(new Uint8Array(60_000)).toHex()}`)]);
  const { sessionId } = await host.run({ prompt: "Remember zqxjword.", permission: "full" });
  expect((await host.call("history.search", { query: "zqxjword" })).results).not.toEqual([]);
  await host.call("doctor.salvage", {});
  expect(holding("qxjword").length).toBeGreaterThan(1);

  expect((await app.cli(["sessions", "remove", sessionId])).exitCode).toBe(0);
  expect(holding("qxjword")).toEqual([]);
  app.sh(`rm ${app.xagentHome}/state/*.salvaged-*`);
  expect(size()).toBeLessThan(before + 100_000);
  expect((await host.call("runs.find", { runId: kept.runId })).text).toBe("A kestrel.");
  expect(JSON.stringify(await host.call("history.search", { query: "kestrel" }))).toContain(kept.runId);
});

test.each([
  ["an entry is cut short", "UPDATE entries SET json = substr(json, 1, 9) WHERE session_id = ? AND kind = 'reply'"],
  ["an entry is another value", "UPDATE entries SET json = 'null' WHERE session_id = ? AND kind = 'request'"],
  ["an entry is lost", "DELETE FROM entries WHERE session_id = ? AND kind = 'result'"],
  ["its events are cut short", "UPDATE events SET json = '{' WHERE session_id = ?"],
  ["a run's terms are", "UPDATE run_terms SET pins = '{' WHERE run_id IN (SELECT id FROM runs WHERE session_id = ?)"],
])("a session in which %s is named as damaged, and spoils no other", async (_, damage) => {
  await using app = await startApp({ script: [say("Fine."), call("ls"), say("Listed.")] });
  const sound = (await app.run(["First."])).result;
  const { sessionId, runId } = (await app.run(["Second."])).result;
  using store = new Database(join(app.xagentHome, "state/xagent.db"));
  store.run(damage, [sessionId]);
  store.run("UPDATE runs SET is_indexed = 0, ended_at = iif(id = ?, NULL, ended_at)", [runId]);

  const host = startHost(app);
  const said = `The session ${sessionId} is damaged`;
  const uses = [host.request("sessions.export", { sessionId }), host.request("runs.events", { runId })];
  expect((await Promise.all(uses)).map(({ error }) => error?.message)).toContainEqual(expect.stringContaining(said));
  for (const [method, params] of [
    ["runs.list", {}],
    ["sessions.list", {}],
    ["runs.search", { text: "Fine" }],
    ["history.search", { query: "fine" }],
  ]) {
    expect(JSON.stringify(await host.call(method, params))).toContain(sound.sessionId);
  }
  const storeCheck = async () => (await host.call("doctor.run", {})).checks.find(({ name }) => name === "store");
  expect(await storeCheck()).toMatchObject({ status: "failed", details: [expect.stringContaining(said)] });
  await host.call("sessions.remove", { sessionId });
  expect((await storeCheck()).status).toBe("ok");
});
