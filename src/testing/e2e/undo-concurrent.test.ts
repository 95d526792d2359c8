/** Undo of a run that was not alone in the workspace, or that was killed. */
import { expect, test } from "bun:test";
import { closeSync, existsSync, openSync, readdirSync, writeSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { readTree } from "../read-tree.ts";
import { startHost } from "../rpc-host.ts";
import { ORDINARY_USER, startShell } from "../shell.ts";
import { gaps, play, rows } from "../undo.ts";

test("what a person saves while a command runs stays, also in a file that the command wrote or holds open", async () => {
  const files = { written: "0\n", replaced: "0\n", open: "0\n", read: "0\n", mine: "0\n", own: "0\n" };
  await using app = await startApp({ files });
  const host = startHost(app);
  const playing = play(app, host, [
    `echo run | tee written replaced made own; exec 3>>open 4>>log; echo run >&3; echo 1 >&4; : >>read; : >>own
     touch ready; until [ -e ../go ]; do sleep 0.01; done; echo 2 >&4`,
  ]);
  await eventually(() => existsSync(join(app.repo, "ready")));
  app.sh("echo person | tee -a written made open read mine new >swap; mv swap replaced; touch ../go");
  const { restored, leftAlone, uncertain } = await host.call("runs.undo", { runId: (await playing).runId });
  expect([restored, uncertain]).toEqual([["log", "own", "ready"], ["open"]]);
  expect(gaps(leftAlone)).toEqual(["changed_since made", "changed_since replaced", "changed_since written"]);
  expect(app.sh("grep -L person *; cat own")).toBe("own\n0\n");
});

test("what another program writes to a file that it holds open stays, though a command opened it too", async () => {
  await using app = await startApp({ files: { early: "0\n", late: "0\n" } });
  const host = startHost(app);
  const held = [openSync(join(app.repo, "early"), "a")];
  const playing = play(app, host, [
    ": >>early; exec 3>>late; echo run >&3; touch ready; until [ -e ../go ]; do sleep 0.01; done",
  ]);
  await eventually(() => existsSync(join(app.repo, "ready")));
  held.push(openSync(join(app.repo, "late"), "a"));
  for (const fd of held) writeSync(fd, "server\n");
  app.sh("touch ../go");
  const { restored, uncertain } = await host.call("runs.undo", { runId: (await playing).runId });
  for (const fd of held) closeSync(fd);
  expect([restored, uncertain, app.sh("grep -l server *")]).toEqual([["ready"], ["early", "late"], "early\nlate\n"]);
});

test("what a job changes is its run's, also after that run has ended", async () => {
  await using app = await startApp({ files: { early: "e", late: "l" } });
  const host = startHost(app);
  const job = (name) => () => {
    app.write({ [`../go-${name}`]: "", [`mine-${name}`]: "" });
    return eventually(() => !existsSync(join(app.repo, name)));
  };
  const command = "for f in early late; do until [ -e ../go-$f ]; do sleep 0.01; done; rm $f; done; sleep 600";
  const { runId } = await play(app, host, [call("bash", { command, background: true }), job("early"), "touch own"]);
  await job("late")();
  await eventually(async () => (await host.call("runs.diff", { runId })).files.length === 3);
  expect(await host.call("runs.undo", { runId })).toMatchObject({ restored: ["early", "late", "own"], complete: true });
  expect(app.sh("git status --short")).toBe("?? mine-early\n?? mine-late\n");
});

test("another process's run keeps its own changes, also in a nested worktree, and a live or killed run says so", async () => {
  await using app = await startApp({ files: { a: "a" } });
  app.sh("git worktree add -q nested");
  const [slow, quick] = [startHost(app), startHost(app)];
  const waiting = (name) => call("bash", { command: `touch ${name}; until [ -e ../${name} ]; do sleep 0.01; done` });
  app.model.play([waiting("slow")]);
  const { runId } = await slow.start({ permission: "auto" });
  await eventually(() => existsSync(join(app.repo, "slow")));
  await expect(quick.call("runs.undo", { runId })).rejects.toThrow("session_busy");
  const other = await play(app, quick, ["touch quick"]);
  await play(app, quick, ["echo theirs | tee a new"], { cwd: join(app.repo, "nested") });
  app.write({ "../slow": "" });
  await slow.call("runs.wait", { runId });
  expect(await slow.call("runs.undo", { runId })).toMatchObject({ restored: ["slow"], complete: true });
  expect(app.sh("cat nested/a nested/new")).toBe("theirs\ntheirs\n");
  expect(rows(await quick.call("runs.diff", { runId: other.runId }))).toEqual(["added quick"]);

  app.model.play([waiting("stopped")]);
  const stopped = (await slow.start({ permission: "auto" })).runId;
  await eventually(() => existsSync(join(app.repo, "stopped")));
  await slow.call("runs.interrupt", { runId: stopped });
  expect((await quick.call("runs.undo", { runId: stopped })).restored).toEqual(["stopped"]);

  app.model.play([call("bash", { command: "rm a; exec 3>quick; echo half >&3; touch cut; sleep 600" })]);
  const killed = (await slow.start({ permission: "auto" })).runId;
  await eventually(async () => (await quick.call("runs.diff", { runId: killed })).files.length === 3);
  slow.child.kill("SIGKILL");
  await slow.ended;
  const { restored, uncertain, notCovered } = await quick.call("runs.undo", { runId: killed });
  expect([restored, uncertain]).toEqual([["a", "cut"], ["quick"]]);
  expect(gaps(notCovered)).toEqual([expect.stringContaining("unrecorded A call was cut off")]);
});

test("all that a command had removed comes back, though xagent was killed in the middle of it", async () => {
  const files = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`data/${at % 30}/${at}`, `${at}`]));
  await using app = await startShell({}, { git: false, files });
  const start = readTree(app.repo);
  const { child } = app.begin(["rm -r data/*; sleep 600"]);
  await eventually(() => readdirSync(join(app.repo, "data")).length < 25);
  child.kill("SIGKILL");
  await child.exited;
  await app.cli(["runs", "undo"]);
  expect(readTree(app.repo)).toEqual(start);
});

for (const setup of ORDINARY_USER.slice(0, 1)) {
  test("a file that a command failed to remove stays removed, if the person removes it later", async () => {
    await using app = await startShell(setup, { git: false, files: { "closed/a": "a" } });
    app.sh("chmod 555 closed");
    const playing = app.play(["rm -f closed/a; sleep 2; mkdir $TMPDIR/ready; until [ -e ../go ]; do sleep 0.01; done"]);
    await eventually(() => app.sh("find ../tmp -name ready 2>/dev/null || true"));
    app.sh("rm closed/a; touch ../go");
    await playing;
    const { stdout } = await app.cli(["runs", "undo", "--json"], { through: app.asUser });
    expect(JSON.parse(stdout)).toMatchObject({ restored: [], uncertain: ["closed/a"] });
  });
}
