/** Changed files as the rows of a page. */
import type { FileChange } from "../../protocol/changes.ts";
import type { Paragraph, Row } from "./page.ts";
import { counted, muted, warning } from "./page-words.ts";

const CHANGE_MARKS: Record<FileChange["status"], Row["mark"]> = {
  added: { text: "A", tone: "success" },
  modified: { text: "M", tone: "warning" },
  deleted: { text: "D", tone: "error" },
  renamed: { text: "R", tone: "accent" },
};

/** A patch is laid out whole when its row is reached, and the keys wait for that. */
const MAX_PATCH_LINES = 5_000;

export const changeRows = (files: FileChange[]): Row[] =>
  files.map((file) => ({
    id: file.path,
    mark: CHANGE_MARKS[file.status],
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
    ...remarks.map(muted),
    ...(hunks ? [{ text: lines.join("\n"), format: "diff" } as const] : []),
    ...(rest > 0 ? [warning(`${counted(rest, "more line")} not shown.`)] : []),
  ];
}

export function tally(files: FileChange[]): string {
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  return `+${sum("added")} -${sum("removed")}`;
}
