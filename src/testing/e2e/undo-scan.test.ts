/** Undo with no supervisor, as on macOS. */
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { readTree } from "../read-tree.ts";
import { startHost } from "../rpc-host.ts";
import { gaps, play, rows } from "../undo.ts";

const startScanning = (options) => startApp({ ...options, env: { XAGENT_SUPERVISOR: "off" } });

test("what changes during a command is left alone until it is asked for, and a file tool's change is not", async () => {
  await using app = await startScanning({
    files: { ".gitignore": ".env\n", ".env": "A", a: "0", mine: "0", between: "0" },
  });
  const [host, other] = [startHost(app), startHost(app)];
  await play(app, host, [call("write", { path: "earlier", content: "" })]);
  const playing = play(app, host, [
    call("write", { path: "written", content: "w" }),
    "true",
    () => app.write({ between: "person" }),
    "echo run >a; git clean -qfX; mkdir .pytest_cache; touch ready; until [ -e ../go ]; do sleep 0.01; done",
  ]);
  await eventually(() => existsSync(join(app.repo, "ready")));
  await play(app, other, [call("write", { path: "theirs", content: "t" })]);
  app.write({ mine: "person", "../go": "" });
  const { runId } = await playing;

  const { exitCode, stdout } = await app.cli(["runs", "undo"]);
  expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/^Deleted 1 path:\n {2}written\n.*--uncertain/s)]);
  expect((await host.call("runs.diff", { runId })).uncertain).toEqual([".env", "a", "mine", "ready"]);
  expect((await app.cli(["runs", "undo", "a", ".env"])).exitCode).toBe(0);
  expect(app.sh("cat a .env mine between theirs earlier")).toBe("0Apersonpersont");
  expect((await app.cli(["runs", "undo", "--uncertain"])).exitCode).toBe(0);
  expect(app.sh("cat mine; ls")).toBe("0a\nbetween\nearlier\nmine\ntheirs\n");
});

test("a large file is moved back, and what may be the only copy of one stays", async () => {
  const files = { ".gitignore": "data/\n", big: "x".repeat(2_000), "data/x": "X" };
  await using app = await startScanning({ files, config: { undo: { maxFileMegabytes: 0.001 } } });
  const [host, start] = [startHost(app), readTree(app.repo)];
  const undo = async (command) =>
    host.call("runs.undo", { runId: (await play(app, host, [command])).runId, uncertain: true });
  expect([(await undo("mv big moved")).complete, readTree(app.repo)]).toEqual([true, start]);
  expect(gaps((await undo("gzip big")).leftAlone)).toEqual(["only_copy big.gz", "too_large big"]);
  const { leftAlone, notCovered } = await undo("mv data/x plain; tar cf data.tar data; rmdir data");
  expect(gaps([...leftAlone, ...notCovered])).toEqual(["ignored data", "moved_in plain", "only_copy data.tar"]);
});

test("a change of the ignore rules or the index counts from the next run", async () => {
  await using app = await startScanning({ files: { ".gitignore": "x\ny\n", "x/a": "0", "y/a": "0", "z/a": "0" } });
  const host = startHost(app);
  const changed = async (text) =>
    rows(await host.call("runs.diff", { runId: (await play(app, host, [`echo ${text} | tee ?/a`])).runId }));
  expect(await changed(1)).toEqual(["modified z/a"]);
  app.sh("echo x >.gitignore");
  expect(await changed(2)).toEqual(["modified y/a", "modified z/a"]);
  await play(app, host, ["true"]);
  app.sh("git add -f x/a");
  expect(await changed(3)).toEqual(["modified x/a", "modified y/a", "modified z/a"]);
});

test("what changes while only a job runs is uncertain, to the run's very end", async () => {
  await using app = await startScanning();
  const host = startHost(app);
  const job = (name) => () => {
    app.write({ [`../go-${name}`]: "" });
    return eventually(() => existsSync(join(app.repo, name)));
  };
  const command = "for f in early late; do until [ -e ../go-$f ]; do sleep 0.01; done; touch $f; done; sleep 600";
  const own = call("write", { path: "own", content: "" });
  const { runId } = await play(app, host, [
    call("bash", { command, background: true }),
    job("early"),
    own,
    job("late"),
  ]);
  expect(await host.call("runs.undo", { runId })).toMatchObject({ restored: ["own"], uncertain: ["early", "late"] });
});

test("a tree large enough for threads is scanned exactly, and a new file does not store a listing again", async () => {
  await using app = await startScanning({ git: false });
  app.sh("mkdir 0; touch f; cd 0; seq 1000 | xargs touch; cd ..; for n in $(seq 9); do cp -al 0 $n; done; sleep 0.05");
  const host = startHost(app);
  await play(app, host, ["true"]);
  using store = new Database(join(app.xagentHome, "state/snapshots.db"));
  const stored = () => store.query("SELECT total(length(packed) + file_bytes) AS bytes FROM objects").get().bytes;
  const before = stored();
  const { runId } = await play(app, host, ["true", () => app.sh("touch 8/mine"), "echo >f; touch 7/new 5/new"]);
  await play(app, host, ["touch 7/more"]);
  expect(rows(await host.call("runs.diff", { runId }))).toEqual(["added 5/new", "added 7/new", "modified f"]);
  expect(stored() - before).toBeLessThan(100);
});

test("a workspace that is too large to scan says so, and its file tools are still covered", async () => {
  await using app = await startScanning({ files: { a: "x".repeat(600_000) }, config: { undo: { keepMegabytes: 1 } } });
  const host = startHost(app);
  const { runId } = await play(app, host, ["touch b", call("write", { path: "c", content: "c" })]);
  const { restored, notCovered } = await host.call("runs.undo", { runId });
  expect([restored, gaps(notCovered)]).toEqual([["c"], [expect.stringContaining("holds more than 0.5 MB")]]);
});
