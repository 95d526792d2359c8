import { plainLine } from "../../../ui/plain.ts";
import { idAndPaths, nextToTurn, restorationLines, type Way } from "../../../ui/undo.ts";
import type { Deed } from "../command.ts";

const MAX_LINES = 10;
const FLAGS = { undo: ["--dry-run", "--uncertain"], redo: ["--dry-run"] };

/** /redo is the same, the other way. */
export const turning = (way: Way): Deed => ({
  async run({ client, session, note }, typed) {
    if (session.liveRunId) throw new Error(`A run is at work. Esc interrupts it, and then you can /${way}.`);
    const words = [...typed.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const { flags = [], rest = [] } = Object.groupBy(words, (word) => (word.startsWith("--") ? "flags" : "rest"));
    const unknown = flags.find((flag) => !FLAGS[way].includes(flag));
    if (unknown) throw new Error(`/${way} has no ${unknown}. It takes ${FLAGS[way].join(" and ")}.`);
    const { runId, paths } = idAndPaths(rest, session.workingDirectory);
    const run = runId
      ? await client.call("runs.find", { runId })
      : nextToTurn(way, (await client.call("runs.changed", { sessionId: session.sessionId })).runs);
    if (!run) return note(`There is nothing to ${way} in this session.`);
    const params = { runId: run.runId, paths, dryRun: flags.includes("--dry-run") };
    const result = await client.call(`runs.${way}`, {
      ...params,
      ...(flags.includes("--uncertain") && { uncertain: true }),
    });
    const title = `${way === "undo" ? "Undo" : "Redo"} of “${plainLine(run.goal, 60)}”`;
    const lines = restorationLines(way, result, { prefix: "/", paths, most: MAX_LINES });
    note([title, ...lines].join("\n"), result.complete ? "info" : "warning");
  },
});

export const command = turning("undo");
