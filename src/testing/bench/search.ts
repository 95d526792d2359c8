/** Recall over 10,000 sessions of ten calls each, in twenty projects. Each is a copy of one real run, with other words. */
import assert from "node:assert/strict";
import { join } from "node:path";
import type { RunEvent } from "../../protocol/events.ts";
import { openStore } from "../../store/store.ts";
import { type App, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { type Figures, median } from "./figures.ts";

const [SESSIONS, CALLS, PROJECTS, VOCABULARY] = [10_000, 10, 20, 50_000];

let seed = 1;
function random() {
  seed = (seed * 48_271) % 0x7fff_ffff;
  return seed / 0x7fff_ffff;
}
/** As in real text, a few words are everywhere and most are rare. */
const rank = (size: number) => Math.floor(size ** random());
const word = (rank: number) => `w${rank.toString(36)}x`;
const words = (count: number) => Array.from({ length: count }, () => word(rank(VOCABULARY))).join(" ");
const han = (...ranks: number[]) => String.fromCodePoint(...ranks.map((rank) => 0x4e00 + rank));
const chinese = (count: number) => han(...Array.from({ length: count }, () => rank(3_000)));

function reworded(event: RunEvent): RunEvent {
  if (event.type === "run.started") return { ...event, request: words(20) };
  if (event.type === "tool.completed")
    return { ...event, text: Array.from({ length: 20 }, () => words(10)).join("\n") };
  return event.type === "message.completed" ? { ...event, text: `${words(100)}\n${chinese(100)}` } : event;
}

async function fill(app: App) {
  const { result, events } = await app.run(["go"]);
  const store = openStore(join(app.xagentHome, "state"), (text) => text);
  const { config } = store.runs.inputs(result.runId);
  store.transaction(() => {
    for (let count = 0; count < SESSIONS; count++) {
      const [sessionId, runId] = [`ses_${count}`, `run_${count}`];
      const root = count % PROJECTS === 0 ? app.repo : `/projects/${count % PROJECTS}`;
      store.sessions.create(sessionId, root, root);
      const ids = { runId, sessionId, transcriptId: sessionId, parentRunId: null, resumedFromRunId: null };
      const sandbox = { ...config.sandbox, root, git: null };
      store.runs.create({
        ...ids,
        owner: "",
        config: { ...config, sandbox },
        checklist: [],
        goal: "go",
        request: "go",
      });
      for (const event of events) store.events.add({ ...reworded(event), runId, sessionId });
      store.runs.end(runId, { code: "finished", reason: null, text: "", output: null, plan: null });
    }
  });
  store.close();
}

export async function measure(): Promise<Figures> {
  await using app = await startApp({ script: [...Array(CALLS).fill(call("ls")), say("Done.")] });
  await fill(app);
  const host = startHost(app);
  async function time(query: string, cwd?: string) {
    const start = performance.now();
    const { hits } = await host.call("history.search", { query, cwd });
    assert(hits.length > 0, query);
    return performance.now() - start;
  }

  const figures: Figures = { "indexing, ms a session": (await time(word(1))) / SESSIONS };
  const queries = {
    "a rare word": word(20_000),
    "a word on every page": word(1),
    "three common words": [2, 3, 5].map(word).join(" "),
    "a rare word and a common one": [2_000, 1].map(word).join(" "),
    "a phrase of common words": [1, 2].map(word).join("."),
    "common Chinese": han(1, 2),
  };
  for (const [name, query] of Object.entries(queries)) {
    for (const [where, cwd] of Object.entries({ "all projects": undefined, "one project": app.repo })) {
      const times: number[] = [];
      while (times.length < 15) times.push(await time(query, cwd));
      figures[`${name}, ${where}, ms`] = median(times);
    }
  }
  return figures;
}
