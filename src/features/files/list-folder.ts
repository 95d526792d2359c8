import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ToolOutput } from "../../agent/tool.ts";
import { codeOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { type Folder, Folders } from "../../lib/files/folder.ts";
import { cutEnd } from "../../lib/text.ts";
import { pacer } from "../../lib/wait.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { foldersSeenAs, isSeenByCommands } from "../../sandbox/scratch.ts";
import { FOOTER_CHARS, linesThatFit } from "./fit.ts";
import { allowedPath, oneLine } from "./paths.ts";

const MAX_ENTRIES = 1_000;

export async function listFolder(offset: number, context: ToolContext): Promise<ToolOutput> {
  const path = allowedPath(context);
  const listings = Promise.all(foldersSeenAs(path, context.run).map((folder) => entryLines(folder, context)));
  const lines = await listings
    .then((all) => all.flat().sort())
    .catch((error) => {
      throw codeOf(error) === "ENOTDIR" ? new Error(`${path} is not a folder. Use read.`) : fileError(error, path);
    });
  if (offset > Math.max(1, lines.length)) throw new Error(`offset=${offset} is past the last entry, ${lines.length}.`);

  const room = context.maxChars - FOOTER_CHARS;
  const page = linesThatFit(
    lines.slice(offset - 1, offset - 1 + MAX_ENTRIES).map((line) => cutEnd(line, room - 1)),
    room,
  );
  const next = offset + page.length;
  if (next <= lines.length) page.push(`[${lines.length - next + 1} more. Go on with offset=${next}, or use find.]`);
  return { text: page.join("\n") || "[The folder is empty.]", details: { path } };
}

async function entryLines(path: string, { run, effect }: ToolContext): Promise<string[]> {
  const boundary =
    effect.kind === "outside" ? { ...run.config.sandbox, hidden: [], hiddenGlobs: [] } : run.config.sandbox;
  const pace = pacer(run.signal);
  using folders = new Folders();
  const folder = folders.reach(path);
  // Linux can list the open folder itself.
  const source = process.platform === "linux" ? `/proc/self/fd/${folder.fd}` : path;
  const lines: string[] = [];
  for (const entry of await readdir(source, { withFileTypes: true })) {
    await pace();
    // A path may have led elsewhere for a moment, so then the open folder has to confirm each name.
    if (source === path && !folder.entry(entry.name)) continue;
    const at = join(path, entry.name);
    if (!isHidden(boundary, at) && isSeenByCommands(at, run)) lines.push(describe(entry, folder));
  }
  return lines;
}

function describe(entry: Dirent, folder: Folder): string {
  const name = oneLine(entry.name);
  if (entry.isSymbolicLink()) return `${name} -> ${oneLine(folder.entry(entry.name)?.linkTo ?? "?")}`;
  return entry.isDirectory() ? `${name}/` : name;
}
