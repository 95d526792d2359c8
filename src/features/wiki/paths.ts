/** Where the Wiki is, and which file a note's name stands for. */

import { basename, join, relative } from "node:path";
import type { Home } from "../../lib/home.ts";
import { isWithin, realPath } from "../../lib/paths.ts";
import { invalidRequest } from "../../protocol/errors.ts";

/** The folder itself may be a link, such as to a folder of notes that is kept in step between machines. */
export const wikiFolder = (home: Home) => realPath(join(home.dir, "wiki"));

export function slugOf(text: string, chars: number): string {
  const lower = text.normalize("NFKC").toLowerCase();
  const words = lower.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...words.join("-")].slice(0, chars).join("").replace(/-$/, "");
}

/** The id keeps apart two projects whose folders have one name. */
export const projectNotes = ({ folder, id }: { folder: string; id: string }) =>
  `projects/${slugOf(basename(folder), 40) || "project"}-${id.slice(0, 6)}/`;

export const isNoteName = (name: string) => /\.md$/i.test(name);

export interface NoteLocation {
  /** From the Wiki's folder. */
  path: string;
  /** Real. */
  file: string;
}

export function locateNote(home: Home, written: string): NoteLocation {
  const refuse = (why: string) =>
    invalidRequest(`${JSON.stringify(written)} ${why}. Give a path such as library/testing.md.`);
  const name = written.trim().replaceAll("\\", "/");
  if (/(^|\/)\.{0,2}$|\p{Cc}/u.test(name) || name.length > 1_000) throw refuse("does not name a note");
  const folder = wikiFolder(home);
  const file = realPath(isNoteName(name) ? name : `${name}.md`, folder);
  if (!isWithin(file, folder)) throw refuse("leaves the Wiki");
  const path = relative(folder, file);
  if (/(^|\/)\./.test(path) || !isNoteName(path)) throw refuse("is a hidden file, or leads to one that is no note");
  return { path, file };
}
