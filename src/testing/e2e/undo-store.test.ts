import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { FEATURES } from "../../app/features.ts";
import { writeOutStart } from "../../features/undo/start-state.ts";
import { Services } from "../../runtime/services.ts";
import { startApp } from "../app.ts";
import { call } from "../model-server/script.ts";
import { eventually, lacks } from "../process.ts";
import { readTree } from "../read-tree.ts";
import { startHost } from "../rpc-host.ts";
import { gaps, play, rows, storeBytes } from "../undo.ts";

test("a run that only reads takes no snapshot, and one that cannot be recorded goes on and says so", async () => {
  await using app = await startApp({ files: { a: "x".repeat(2_000) } });
  const host = startHost(app);
  const database = join(app.xagentHome, "state/snapshots.db");
  await play(app, host, [call("read", { path: "a" }), call("bash", { command: "ls", scope: "read" })]);
  expect(existsSync(database)).toBe(false);

  app.write({ [database]: "This is not a database, though it is long enough to have been one.".repeat(9) });
  await play(app, host, ["touch b"]);
  expect([host.of("notice")[0].text, app.read("b")]).toEqual([expect.stringContaining(`${database} failed`), ""]);
  expect((await app.cli(["runs", "undo"])).stderr).toContain(database);
  app.sh(`rm ${database}`);

  app.configure({ undo: { enabled: false } });
  const { runId } = await play(app, host, ["echo >>b", "echo >>b"]);
  const { restored, notCovered } = await host.call("runs.undo", { runId });
  expect([restored, gaps(notCovered)]).toEqual([[], [expect.stringContaining("Undo was off")]]);
});

test("records are pruned by size and by age, and what is kept still works", async () => {
  await using app = await startApp({ files: { kept: "old\n" }, config: { undo: { keepMegabytes: 2 } } });
  const host = startHost(app);
  const isPruned = async ({ runId }) =>
    (await host.request("runs.diff", { runId })).error?.message.includes("has been pruned");
  const runs = [];
  while (runs.length < 8) runs.push(await play(app, host, ["head -c 300000 /dev/urandom >noise"]));
  expect([await isPruned(runs[0]), storeBytes(app) < 2e6]).toEqual([true, true]);

  const last = await play(app, host, ["echo new >kept"]);
  for (const { runId } of [last, runs.at(-1)]) expect((await host.call("runs.undo", { runId })).complete).toBe(true);
  expect(app.read("kept")).toBe("old\n");

  app.configure({ undo: { keepDays: 1e-9 } });
  const newest = await play(app, host, [() => {}, "true", () => eventually(() => isPruned(last)), "rm kept noise"]);
  expect((await host.call("runs.undo", { runId: newest.runId })).restored).toEqual(["kept", "noise"]);
});

test.each(["on", "off"])(
  "undo.keepMegabytes holds all through a run, with the supervisor %s",
  async (XAGENT_SUPERVISOR) => {
    await using app = await startApp({
      git: false,
      config: { undo: { keepMegabytes: 8 } },
      env: { XAGENT_SUPERVISOR },
    });
    const noise = "for n in 1 2 3; do head -c 200000 /dev/urandom >small-$n; done; head -c 900000 /dev/urandom >large";
    app.sh(noise);
    const start = readTree(app.repo);
    const sizes = [];
    const host = startHost(app);
    const { runId } = await play(
      app,
      host,
      Array.from({ length: 15 }, () => [noise, () => sizes.push(storeBytes(app))]).flat(),
    );
    expect(Math.max(...sizes)).toBeLessThan(8e6);
    await host.call("runs.undo", { runId, uncertain: true });
    expect(readTree(app.repo)).toEqual(start);
  },
);

test("what a removed session wrote leaves undo's store, and other sessions can still be undone", async () => {
  await using app = await startApp({ files: { a: "a" } });
  const host = startHost(app);
  const kept = await play(app, host, ["rm a"]);
  const { sessionId } = await play(app, host, ["echo zqxj >zqxj-name; head -c 2000000 /dev/urandom >noise"]);
  const holding = () => app.sh(`grep -rl --exclude-dir=bin zqxj ${app.xagentHome}/state || true`);
  expect([holding(), storeBytes(app) > 2e6]).toEqual([expect.stringContaining("snapshots.db"), true]);
  await host.call("sessions.remove", { sessionId });
  expect([holding(), storeBytes(app) < 1e5]).toEqual(["", true]);
  expect((await host.call("runs.undo", { runId: kept.runId })).restored).toEqual(["a"]);
});

test("a run's start is worked out later, though other runs and the person have changed the workspace", async () => {
  const files = { ".gitignore": ".env\n", a: "a", b: "b", c: "c", "d/e": "e", dirty: "", "f/g": "g" };
  await using app = await startApp({ files });
  app.write({ dirty: "uncommitted", untracked: "u" });
  const start = readTree(app.repo);
  app.sh("echo KEY >.env; sleep 0.05");
  const host = startHost(app);
  const { runId } = await play(app, host, ["echo 1 | tee a dirty new .env; rm -r f"]);
  await play(app, host, ["echo 2 | tee a b new"]);
  app.sh("echo person | tee c theirs; rm -r d; git add -A; git commit -qm Later");

  const services = new Services(FEATURES, app.env);
  const { leftOut, guessed } = await writeOutStart(services, runId, join(app.scratch, "copy"));
  services.close();
  expect(readTree(join(app.scratch, "copy"))).toEqual(start);
  expect([gaps(leftOut), guessed]).toEqual([
    ["git .git", "ignored .env"],
    ["c", "d/e", "theirs"],
  ]);
});

test("a run that 0.1.0 recorded is undone, redone and written out", async () => {
  await using app = await startApp({ files: { "a.txt": "two\n" } });
  await Bun.$`tar -xzf ${join(import.meta.dir, "../released/0.1.0/home.tar.gz")} -C ${app.xagentHome}`;
  const { answers } = await Bun.file(join(app.xagentHome, "recorded.json")).json();
  const { runId, root } = answers.find(({ method }) => method === "runs.diff").result;
  // The folder that it ran in is gone, so its records are pointed at this one.
  for (const [file, update] of [
    ["xagent.db", "run_terms SET pins = replace(pins, ?, ?)"],
    ["snapshots.db", "runs SET root = replace(root, ?, ?)"],
  ]) {
    using database = new Database(join(app.xagentHome, "state", file));
    database.run(`UPDATE ${update}`, [root, app.repo]);
  }
  expect([(await app.cli(["runs", "undo"])).exitCode, app.read("a.txt")]).toEqual([0, "one\n"]);
  expect([(await app.cli(["runs", "redo"])).exitCode, app.read("a.txt")]).toEqual([0, "two\n"]);
  await app.cli(["eval", "add", "../suite", runId, "--name", "old"]);
  expect(app.sh("cd ../suite/old/files; cat a.txt team/memory.md")).toBe("one\nBe brief.\n");
});

test.skipIf(lacks(existsSync("/dev/shm")))(
  "with the home on another file system, large files go by copy and none is lost",
  async () => {
    const XAGENT_HOME = mkdtempSync("/dev/shm/xagent-test-");
    using _home = { [Symbol.dispose]: () => rmSync(XAGENT_HOME, { recursive: true }) };
    await using app = await startApp({
      files: { big: "x".repeat(2_000) },
      config: { undo: { maxFileMegabytes: 0.001 } },
      env: { XAGENT_HOME },
    });
    app.sh(`cp ${app.xagentHome}/config.json ${XAGENT_HOME}`);
    const [host, start] = [startHost(app), readTree(app.repo)];
    await play(app, host, ["mv big moved; seq 1000 >made"]);
    const end = readTree(app.repo);
    for (const [way, tree] of [
      ["undo", start],
      ["redo", end],
      ["undo", start],
    ]) {
      expect([(await app.cli(["runs", way])).exitCode, readTree(app.repo)]).toEqual([0, tree]);
    }
    await play(app, host, ["gzip big"]);
    expect([(await app.cli(["runs", "undo"])).exitCode, app.sh("ls")]).toEqual([3, "big.gz\n"]);
  },
);

test.each(["on", "off"])(
  "an added folder is undone as the workspace is, with the supervisor %s",
  async (XAGENT_SUPERVISOR) => {
    await using app = await startApp({
      files: { a: "a", "../lib/b": "b\n", "../lib/c": "c" },
      env: { XAGENT_SUPERVISOR },
    });
    const lib = join(app.scratch, "lib");
    const trees = () => [readTree(app.repo), readTree(lib)];
    const [host, start] = [startHost(app), trees()];
    const steps = [
      call("write", { path: "../lib/new/d", content: "d" }),
      "echo 2 >../lib/b; mv ../lib/c .; mv a ../lib",
    ];
    const { runId } = await play(app, host, steps, { addDirs: [lib] });
    const [end, diff] = [trees(), await host.call("runs.diff", { runId })];
    expect(rows(diff)).toEqual([
      `renamed a > ${lib}/a`,
      `modified ${lib}/b`,
      `added ${lib}/new/d`,
      `renamed ${lib}/c > c`,
    ]);
    expect(diff.files[1].patch).toContain("-b\n+2\n");
    await app.cli(["runs", "undo", "../lib/b"]);
    expect(app.read("../lib/b")).toBe("b\n");
    expect([(await host.call("runs.undo", { runId, uncertain: true })).complete, trees()]).toEqual([true, start]);
    await host.call("runs.redo", { runId });
    expect(trees()).toEqual(end);
  },
);

test("a nested repository that was moved is not parted from its files", async () => {
  await using app = await startApp({ files: { a: "a" } });
  app.sh("git clone -q . lib; sleep 0.05");
  await play(app, startHost(app), ["mv lib moved; rm a"]);
  expect((await app.cli(["runs", "undo"])).exitCode).toBe(3);
  expect(app.sh("ls; git -C moved status --short")).toBe("a\nmoved\n");
});

test("a submodule that the run checked out stays whole, and a clone whose history it threw away goes", async () => {
  await using app = await startApp({ files: { a: "a", b: "b" } });
  const git = "git -c protocol.file.allow=always";
  app.sh(`git clone -q . ../lib; ${git} submodule -q add ../lib lib; git commit -qm Lib; git submodule -q deinit lib`);
  app.sh("rm -rf .git/modules");
  const { runId } = await play(app, startHost(app), [
    `${git} submodule update --init; git clone -q ../lib template; rm -rf template/.git a; git clone -q . clone`,
  ]);
  const { leftAlone } = JSON.parse((await app.cli(["runs", "undo", runId, "--json"])).stdout);
  expect([gaps(leftAlone), app.sh("git -C clone status --short; rm -rf clone; git status --short; ls . lib")]).toEqual([
    ["repository clone", "repository lib"],
    ".:\na\nb\nlib\n\nlib:\na\nb\n",
  ]);
});
