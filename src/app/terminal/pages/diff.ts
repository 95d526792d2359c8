import { allGaps, gapLine } from "../../../features/undo/snapshots/schemas.ts";
import type { FileChange } from "../../../protocol/changes.ts";
import type { Client } from "../../../runtime/client.ts";
import { plainLine } from "../../../ui/plain.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Paragraph, Row } from "../../../ui/terminal/page.ts";
import { ago, counted } from "../../../ui/terminal/page-words.ts";
import { nextToTurn } from "../../../ui/undo.ts";

const MARKS: Record<FileChange["status"], Row["mark"]> = {
  added: { text: "A", tone: "success" },
  modified: { text: "M", tone: "warning" },
  deleted: { text: "D", tone: "error" },
  renamed: { text: "R", tone: "accent" },
};

function tally(files: FileChange[]): string {
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  return `+${sum("added")} -${sum("removed")}`;
}

/** A patch is laid out whole when its row is reached, and the keys wait for that. */
const MAX_PATCH_LINES = 5_000;

const TOO_MUCH: Paragraph = { text: "Too much to show whole: the later patches are left out.", tone: "warning" };

/** The session's latest change set, which is what /undo would put back, and the ways to the others. */
export const diffPage = ({ client, session }: TerminalContext): Page => ({
  title: "Diff",
  isStaleAfter: ({ type }) => type === "run.settled",
  async load() {
    const { runs } = await client.call("runs.changed", { sessionId: session.sessionId });
    const shown = nextToTurn("undo", runs);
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
  actions: [{ key: "enter", label: "open", run: (viewer) => viewer.open(page) }],
});

export const runDiffPage = (client: Client, runId: string): Page => ({
  title: runId,
  load: () => changeSet(client, runId),
});

async function changeSet(client: Client, runId: string) {
  const [diff, { goal }] = await Promise.all([
    client.call("runs.diff", { runId }),
    client.call("runs.find", { runId }),
  ]);
  const { files, truncated, undone } = diff;
  const text = [counted(files.length, "file"), tally(files), ...(undone ? ["undone"] : []), plainLine(goal, 60)].join(
    " · ",
  );
  const summary: Paragraph[] = [{ text, tone: "strong" }, ...(truncated ? [TOO_MUCH] : [])];
  const gaps = allGaps(diff).map(
    (gap): Row => ({
      id: `/${gap.reason}/${gap.subject}`,
      group: "Not included",
      mark: { text: "!", tone: "warning" },
      label: gap.subject,
      detail: () => [gapLine(gap)],
    }),
  );
  return { summary, rows: [...changeRows(files), ...gaps], empty: "No change of this run's is on record." };
}

const uncommittedPage = (client: Client, cwd: string): Page => ({
  title: "Uncommitted",
  isStaleAfter: ({ type }) => type === "run.settled",
  async load() {
    const { files, truncated } = await client.call("workspace.diff", { cwd });
    const total: Paragraph = { text: `${counted(files.length, "uncommitted file")} · ${tally(files)}`, tone: "strong" };
    return {
      summary: files.length > 0 ? [total, ...(truncated ? [TOO_MUCH] : [])] : [],
      empty: "Nothing has changed since the last commit.",
      rows: changeRows(files),
    };
  },
});

export const changeRows = (files: FileChange[]): Row[] =>
  files.map((file) => ({
    id: file.path,
    mark: MARKS[file.status],
    label: file.from ? `${file.from} → ${file.path}` : file.path,
    note: tally([file]),
    keywords: file.patch ?? "",
    detail: () => patchLines(file.patch ?? "Too large to show."),
  }));

/** The row names the file, so of the header only what it says of modes, renames and binary files is kept. */
function patchLines(patch: string): Paragraph[] {
  const [header = "", hunks = ""] = patch.trimEnd().split(/\n(@@ .*)/s, 2);
  const remarks = header.split("\n").filter((line) => !/^(diff --git|index|---|\+\+\+) /.test(line));
  const lines = hunks.split("\n");
  const rest = lines.splice(MAX_PATCH_LINES).length;
  return [
    ...remarks.map((text): Paragraph => ({ text, tone: "muted" })),
    ...(hunks ? [{ text: lines.join("\n"), format: "diff" } as const] : []),
    ...(rest > 0 ? [{ text: `${counted(rest, "more line")} not shown.`, tone: "warning" } as const] : []),
  ];
}
