/** Reads one folder: its names and what each is, but not yet the content of files. */
import { accessSync, constants, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../lib/errors.ts";
import { type Coverage, isLeftOut } from "./coverage.ts";
import { type Entry, keptMode, pathIn, unreadHash } from "./entry.ts";
import type { GapReason } from "./schemas.ts";
import { BORN_AT, CHANGED_AT, COLUMNS, digestOf, INODE, LINKS, MODE, SIZE, statsOf, WRITTEN_AT } from "./stats.ts";

/** File times come from a clock that may tick only every 10 ms, or on an old file system every two seconds. */
export const tickMs = (time: number) => (time % 1_000 === 0 ? 2_020 : 20);

/** In place of a file's hash, until its content has been read. */
export const UNREAD = "";

export interface Listing {
  entries: Map<string, Entry>;
  /** The folder itself and the names whose stats make up `digest`, joined by slashes. */
  names: string;
  /** While probing the names gives this, nothing in the folder has changed. Null if that cannot be relied on yet. */
  digest: string | null;
}

export interface Rules {
  coverage: Coverage;
  /** An ignored folder, which could be of any size, or anything that a tool makes again. */
  isIgnored(path: string, isFolder: boolean): boolean;
}

const NO_STATS = { stamp: "", inode: 0, bornAt: 0, links: 0, size: 0 };

/** An entry that has not changed is the very object from `known`, and stays ignored or not unless `rulesChanged`. */
export function listFolder(folder: string, known: Map<string, Entry>, rules: Rules, rulesChanged: boolean): Listing {
  const { root } = rules.coverage;
  const now = Date.now();
  const present = namesIn(join(root, folder)).filter((name) => !isLeftOut(rules.coverage, pathIn(folder, name)));
  const names = [".", ...present.filter((name) => name !== ".git").sort()];
  const rows = statsOf(join(root, folder), names);

  const entries = new Map<string, Entry>();
  if (present.includes(".git"))
    entries.set(".git", known.get(".git") ?? { kind: "uncovered", why: "git", ...NO_STATS });
  let isSettled = true;
  for (const [index, name] of names.entries()) {
    const row = rows.subarray(index * COLUMNS, (index + 1) * COLUMNS);
    const changedAt = row[CHANGED_AT] ?? 0;
    const isRacy = changedAt > now - tickMs(changedAt);
    isSettled &&= !isRacy;
    const entry = index > 0 && entryOf(pathIn(folder, name), row, isRacy, known.get(name), rules, rulesChanged);
    if (entry) entries.set(name, entry);
  }
  return { entries, names: names.join("/"), digest: isSettled ? digestOf(rows) : null };
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

const KINDS: Record<number, "file" | "folder" | "link"> = {
  [constants.S_IFREG]: "file",
  [constants.S_IFDIR]: "folder",
  [constants.S_IFLNK]: "link",
};

function entryOf(
  path: string,
  row: Float64Array,
  isRacy: boolean,
  known: Entry | undefined,
  rules: Rules,
  rulesChanged: boolean,
): Entry | undefined {
  const stamp = digestOf(row);
  const isUnchanged = known?.stamp === stamp && !known.racy;
  if (isUnchanged && !rulesChanged) return known;

  const column = (index: number) => row[index] ?? 0;
  const [mode, size] = [column(MODE), column(SIZE)];
  const stats = {
    stamp,
    racy: isRacy || undefined,
    inode: column(INODE),
    bornAt: column(BORN_AT),
    links: column(LINKS),
    size,
    writtenAt: Math.round(column(WRITTEN_AT)),
  };
  const uncovered = (why: GapReason): Entry => ({ kind: "uncovered", why, ...stats });
  // A name that is not UTF-8 is listed with a stand-in for the bad bytes, under which it cannot be found.
  if (mode === 0) return path.includes("\uFFFD") ? uncovered("unreadable") : undefined;

  const kind = KINDS[mode & constants.S_IFMT];
  const wasIgnored = known?.kind === "uncovered" && known.why === "ignored";
  const isDecided = !rulesChanged && (wasIgnored || (known && known.kind === kind));
  if (isDecided ? wasIgnored : rules.isIgnored(path, kind === "folder")) return uncovered("ignored");
  if (kind === undefined) return uncovered("special");
  if (kind === "file" && size > rules.coverage.maxFileBytes)
    return { kind, mode: keptMode(kind, mode), hash: unreadHash(stats), ...stats };
  if (isUnchanged && known.kind === kind) return known;
  if (kind === "file") return { kind, mode: keptMode(kind, mode), hash: UNREAD, ...stats };
  try {
    const absolute = join(rules.coverage.root, path);
    if (kind === "link") {
      const target = readlinkSync(absolute);
      return target.includes("\uFFFD") ? uncovered("unreadable") : { kind, target, ...stats };
    }
    accessSync(absolute, constants.R_OK | constants.X_OK);
    return { kind, mode: keptMode(kind, mode), ...stats };
  } catch {
    return uncovered("unreadable");
  }
}
