/** What undo and supervision cost: a step in a tree of 100,000 files and in a tiny one, and an install of 20,000. */
import assert from "node:assert/strict";
import { type App, startApp } from "../app.ts";
import { call, say, type Turn } from "../model-server/script.ts";
import { storeBytes } from "../undo.ts";
import { type Figures, median, residentMb } from "./figures.ts";

const [FILES, INSTALLED, FILES_IN_A_FOLDER] = [100_000, 20_000, 20];

const UNSUPERVISED = { XAGENT_SUPERVISOR: "off" };

const now = () => performance.timeOrigin + performance.now();
const times = <T>(count: number, make: (at: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const editing = (at: number) => call("bash", { command: `echo ${at} >>pkg-${at}/mod-0/0.ts` });

/** One run in a new process. */
async function timeSteps(app: App, turns: Turn[], env = {}) {
  const marks: number[] = [];
  let memoryMb = 0;
  app.model.play(({ results }) => {
    assert(!results[0]?.isError, results[0]?.text);
    marks.push(now());
    memoryMb = residentMb(run.child.pid);
    return turns[marks.length - 1] ?? say("Done.");
  });
  const run = app.start(["--auto", "Go."], { env });
  const { result } = await run.finished();
  const steps = marks.slice(1).map((at, step) => at - (marks[step] ?? at));
  return { runId: result.runId, steps, memoryMb };
}

async function inLargeTree(): Promise<Figures> {
  await using app = await startApp({ files: { ".gitignore": "node_modules/\n*.log\n" } });
  for (let file = 0; file < FILES; file++) {
    const folder = Math.floor(file / FILES_IN_A_FOLDER);
    const path = `pkg-${folder % 50}/mod-${Math.floor(folder / 50)}/${file % FILES_IN_A_FOLDER}.ts`;
    app.write({ [path]: `export const value${file} = ${file};\n`.repeat(40) });
  }
  app.sh("mkdir node_modules; git add -A; git -c gc.auto=0 commit -qm Files; sync; sleep 1");
  const runs = [];
  for (let round = 0; round < 5; round++) runs.push(await timeSteps(app, times(6, editing)));
  const writes = await timeSteps(
    app,
    times(20, (at) => call("write", { path: `pkg-1/mod-1/new-${at}.ts`, content: "x" })),
  );
  const undone = JSON.parse((await app.cli(["runs", "undo", "--json", runs.at(-1)?.runId])).stdout);
  assert.equal(undone.restored.length, 6);

  const scanned = await timeSteps(app, times(6, editing), UNSUPERVISED);
  return {
    "100,000 files: a shell step that edits, ms": median(runs.flatMap(({ steps }) => steps.slice(1))),
    "100,000 files: a new process's first such step, ms": median(runs.map(({ steps }) => steps[0] ?? 0)),
    "100,000 files: a write step, ms": median(writes.steps),
    "100,000 files: memory, MB": median(runs.map(({ memoryMb }) => memoryMb)),
    "100,000 files, no supervisor: a shell step, ms": median(scanned.steps.slice(1)),
    "100,000 files, no supervisor: the workspace's first step, ms": scanned.steps[0] ?? 0,
    "100,000 files, no supervisor: the store, MB": storeBytes(app) / 1e6,
  };
}

/** A package manager's own work varies too much to show the cost, so this unpacks the files and removes them. */
async function installing(): Promise<Figures> {
  await using app = await startApp();
  for (let file = 0; file < INSTALLED; file++) {
    app.write({
      [`../packages/p-${Math.floor(file / FILES_IN_A_FOLDER)}/${file}.js`]: `exports.v = ${file};\n`.repeat(100),
    });
  }
  app.sh("tar -cf ../packages.tar -C ../packages .");
  const commands = (folder: string) => [`mkdir ${folder}; tar -xf ../packages.tar -C ${folder}`, `rm -r ${folder}`];
  function byHand(command: string) {
    const began = now();
    app.sh(command);
    return now() - began;
  }
  /** A run each, since to remove what was there before a run costs more than to remove what it made. */
  async function byRun(folder: string) {
    const steps = [];
    for (const command of commands(folder)) steps.push(...(await timeSteps(app, [call("bash", { command })])).steps);
    return steps;
  }
  const ways = {
    "with no sandbox": async () => commands("node_modules").map(byHand),
    "supervised, in node_modules": () => byRun("node_modules"),
    "supervised, and recorded for undo": () => byRun("vendor"),
  };
  const figures: Figures = {};
  for (const [way, time] of Object.entries(ways)) {
    const rounds = [await time(), await time(), await time()];
    figures[`20,000 files unpacked ${way}, ms`] = median(rounds.map(([unpack = 0]) => unpack));
    figures[`20,000 files removed ${way}, ms`] = median(rounds.map(([, remove = 0]) => remove));
  }
  return figures;
}

async function inTinyTree(): Promise<Figures> {
  await using app = await startApp({ files: { "README.md": "A scratch project.\n" }, server: { keepRequests: false } });
  const steps = { on: [] as number[], off: [] as number[] };
  for (let round = 0; round < 3; round++) {
    for (const state of ["on", "off"] as const) {
      app.configure({ undo: { enabled: state === "on" } });
      const run = await timeSteps(
        app,
        times(100, (at) => call("bash", { command: `echo step-${at}` })),
      );
      steps[state].push(...run.steps);
    }
  }
  return { "one file: shell step, ms": median(steps.on), "one file: the same with undo off, ms": median(steps.off) };
}

export const measure = async (): Promise<Figures> => ({
  ...(await inTinyTree()),
  ...(await inLargeTree()),
  ...(await installing()),
});
