/** /undo, /redo and /diff. */

import type { Client } from "../../runtime/client.ts";
import { plainLine } from "../../ui/plain.ts";
import { changeRows, tally } from "../../ui/terminal/change-rows.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { openAction, type Page, type Row } from "../../ui/terminal/page.ts";
import { ago, counted, MARKS, strong, warning } from "../../ui/terminal/page-words.ts";
import { allGaps } from "./schemas.ts";
import { gapLine } from "./store/gaps.ts";
import { type Direction, idAndPaths, nextRunTo, restorationLines } from "./wording.ts";

export const mount: Mount = (context) => {
  context.addCommand("undo", (_, args) => undoOrRedo(context, "undo", args));
  context.addCommand("redo", (_, args) => undoOrRedo(context, "redo", args));
  context.addTab("diff", diffPage, ({ client }, runId) => runDiffPage(client, runId));
};

const MAX_LINES = 10;
const FLAGS = { undo: ["--dry-run", "--uncertain"], redo: ["--dry-run"] };

async function undoOrRedo({ client, session, note }: TerminalContext, direction: Direction, typed: string) {
  if (session.liveRunId) throw new Error(`A run is at work. Esc interrupts it, and then you can /${direction}.`);
  const words = [...typed.matchAll(/"([^"]*)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
  const { flags = [], rest = [] } = Object.groupBy(words, (word) => (word.startsWith("--") ? "flags" : "rest"));
  const unknown = flags.find((flag) => !FLAGS[direction].includes(flag));
  if (unknown) throw new Error(`/${direction} has no ${unknown}. It takes ${FLAGS[direction].join(" and ")}.`);
  const { runId, paths } = idAndPaths(rest, session.workingDirectory);
  const run = runId
    ? await client.call("runs.find", { runId })
    : nextRunTo(direction, (await client.call("runs.changed", { sessionId: session.sessionId })).runs);
  if (!run) return note(`There is nothing to ${direction} in this session.`);
  const params = { runId: run.runId, paths, dryRun: flags.includes("--dry-run") };
  const uncertain = flags.includes("--uncertain");
  const result = await client.call(`runs.${direction}`, { ...params, ...(uncertain && { uncertain }) });
  const title = `${direction === "undo" ? "Undo" : "Redo"} of “${plainLine(run.goal, 60)}”`;
  const { runs } = await client.call("runs.changed", { sessionId: session.sessionId });
  // A command needs the run's id only if it would otherwise take another run. /diff takes the same as /undo.
  const commandFor = (name: Direction | "diff") =>
    nextRunTo(name === "redo" ? name : "undo", runs)?.runId === run.runId ? `/${name}` : `/${name} ${run.runId}`;
  const lines = restorationLines(direction, result, { commandFor, paths, most: MAX_LINES });
  note([title, ...lines].join("\n"), result.complete ? "info" : "warning");
}

const TOO_MUCH = warning("Too much to show whole: the later patches are left out.");

/** The session's latest change set, which is what /undo would put back, and the ways to the others. */
const diffPage = ({ client, session }: TerminalContext): Page => ({
  title: "Diff",
  isStaleAfter: ({ type }) => type === "run.settled",
  async load() {
    const { runs } = await client.call("runs.changed", { sessionId: session.sessionId });
    const shown = nextRunTo("undo", runs);
    const { rows, summary } = shown ? await changeSet(client, shown.runId) : NOTHING_TO_UNDO;
    const others = runs
      .filter((run) => run !== shown)
      .map((run) => ({
        ...leadingTo(runDiffPage(client, run.runId), run.runId, run.goal),
        note: run.undoneAt ? "undone" : ago(run.startedAt),
      }));
    const uncommitted = leadingTo(uncommittedPage(client, session.workingDirectory), "git", "Everything uncommitted");
    return { summary, rows: [...rows, ...others, uncommitted] };
  },
});

const NOTHING_TO_UNDO = { rows: [], summary: ["No change by a run of this session is in place."] };

const leadingTo = (page: Page, id: string, label: string): Row => ({
  id: `/${id}`,
  group: "Other changes",
  label,
  actions: [openAction("open", () => page)],
});

const runDiffPage = (client: Client, runId: string): Page => ({
  title: "One run's changes",
  load: () => changeSet(client, runId),
});

async function changeSet(client: Client, runId: string) {
  const [diff, { goal }] = await Promise.all([
    client.call("runs.diff", { runId }),
    client.call("runs.find", { runId }),
  ]);
  const { files, truncated, undone } = diff;
  const parts = [counted(files.length, "file"), tally(files), ...(undone ? ["undone"] : []), plainLine(goal, 60)];
  const summary = [strong(parts.join(" · ")), ...(truncated ? [TOO_MUCH] : [])];
  const gaps = allGaps(diff).map((gap) => ({
    id: `/${gap.reason}/${gap.subject}`,
    group: "Not included",
    mark: MARKS.warning,
    label: gap.subject,
    detail: () => [gapLine(gap)],
  }));
  return { summary, rows: [...changeRows(files), ...gaps], empty: "No change of this run's is on record." };
}

const uncommittedPage = (client: Client, cwd: string): Page => ({
  title: "Uncommitted",
  isStaleAfter: ({ type }) => type === "run.settled",
  async load() {
    const { files, truncated } = await client.call("workspace.diff", { cwd });
    const total = strong(`${counted(files.length, "uncommitted file")} · ${tally(files)}`);
    return {
      summary: files.length > 0 ? [total, ...(truncated ? [TOO_MUCH] : [])] : [],
      empty: "Nothing has changed since the last commit.",
      rows: changeRows(files),
    };
  },
});
