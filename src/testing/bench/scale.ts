/** Each job at its usual size and at ten times it. The larger should cost at most ten times as much. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { openStore } from "../../store/store.ts";
import { type App, startApp } from "../app.ts";
import { seedLongSession } from "../long-session.ts";
import { call, calls, say } from "../model-server/script.ts";
import { filler, workerModel } from "../worker-model.ts";
import { type Figures, median } from "./figures.ts";

async function timed(app: App, args: string[], launches = 5): Promise<number> {
  const times: number[] = [];
  for (let launch = 0; launch < launches; launch++) {
    const launchedAt = performance.now();
    const { exitCode, stderr } = await app.cli(args);
    times.push(performance.now() - launchedAt);
    assert.equal(exitCode, 0, stderr);
  }
  return median(times);
}

const server = { keepRequests: false };

const JOBS: Record<string, [usual: number, cost: (size: number) => Promise<number>]> = {
  "steps in a run": [
    300,
    async (size) => {
      const script = workerModel((step) =>
        step < size ? call("read", { path: "a.ts", limit: 1_000 + step }) : say("Done."),
      );
      await using app = await startApp({ files: { "a.ts": filler(1_000) }, contextWindow: 32_000, script, server });
      return await timed(app, ["run", "--json", "--max-tool-calls", "0", "go"], 1);
    },
  ],
  "messages in a resumed session": [
    500,
    async (size) => {
      await using app = await startApp({ script: () => say("Done."), server });
      return await timed(app, ["run", "--session", await seedLongSession(app, size / 4), "go"]);
    },
  ],
  "sessions in the store": [
    1_000,
    async (size) => {
      await using app = await startApp({ script: () => say("Done."), server });
      const store = openStore(join(app.xagentHome, "state"), (text) => text);
      const { config } = store.runs.inputs((await app.run(["go"])).result.runId);
      store.transaction(() => {
        for (let count = 0; count < size; count++) {
          const [sessionId, runId] = [`ses_${count}`, `run_${count}`];
          store.sessions.create(sessionId, app.repo, app.repo);
          store.sessions.noteRequest(sessionId, "go");
          const ids = { runId, sessionId, transcriptId: sessionId, parentRunId: null, resumedFromRunId: null };
          store.runs.create({ ...ids, owner: "gone", config, checklist: [], goal: "go", request: "go" });
          store.runs.end(runId, { code: "finished", reason: null, text: "Done.", output: null, plan: null });
        }
      });
      store.close();
      return await timed(app, ["run", "--continue", "go"]);
    },
  ],
  "files in the workspace": [
    10_000,
    async (size) => {
      const work = calls(
        ["grep", { pattern: "file 7$" }],
        ["find", { pattern: "7.ts" }],
        ["bash", { command: "date +%N > now" }],
      );
      const files = Object.fromEntries(
        Array.from({ length: size }, (_, at) => [`src/${at >> 6}/${at}.ts`, `// file ${at}\n`]),
      );
      await using app = await startApp({
        files,
        script: ({ results }) => (results.length > 0 ? say("Done.") : work),
        server,
      });
      return await timed(app, ["run", "--auto", "go"]);
    },
  ],
  "kB in a reply": [
    100,
    async (size) => {
      await using app = await startApp({ script: () => ({ text: filler(size * 1000), chunkChars: 40 }), server });
      return await timed(app, ["run", "--json", "go"], 3);
    },
  ],
};

export async function measure(): Promise<Figures> {
  const figures: Figures = {};
  for (const [what, [usual, cost]] of Object.entries(JOBS)) {
    for (const size of [usual, usual * 10]) figures[`${size} ${what}, ms`] = await cost(size);
  }
  return figures;
}
