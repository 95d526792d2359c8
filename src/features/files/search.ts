/** The `ls`, `find` and `grep` tools. */
import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ToolOutput } from "../../agent/tool.ts";
import { codeOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { type Folder, Folders } from "../../lib/files/folder.ts";
import { type OpenFile, openReal } from "../../lib/files/read.ts";
import { bomLength, describeBinary, isBinary, SNIFF_BYTES } from "../../lib/media/content.ts";
import { counted, cutEnd, linesThatFit } from "../../lib/text.ts";
import { pacer } from "../../lib/wait.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { foldersSeenAs, isSeenByCommands } from "../../sandbox/scratch.ts";
import { characterStart, FOOTER_CHARS, withoutCutSecrets } from "./page.ts";
import { allowedPath, displayPath, escapeName, splitGlob } from "./paths.ts";
import { FIRST_DESCRIPTOR, type RipgrepCall, ripgrep } from "./ripgrep.ts";
import type { FindInput, GrepInput } from "./tools.ts";
import {
  type FoundFiles,
  isFolderToSearch,
  listPaths,
  nothingFound,
  OUT_OF_TIME,
  searchDeadline,
  walkFiles,
} from "./walk.ts";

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
    if (!isHidden(boundary, at) && isSeenByCommands(at, run)) lines.push(entryLine(entry, folder));
  }
  return lines;
}

function entryLine(entry: Dirent, folder: Folder): string {
  const name = escapeName(entry.name);
  if (entry.isSymbolicLink()) return `${name} -> ${escapeName(folder.entry(entry.name)?.linkTo ?? "?")}`;
  return entry.isDirectory() ? `${name}/` : name;
}

export async function findFiles(input: FindInput, context: ToolContext): Promise<ToolOutput> {
  const root = allowedPath(context);
  if (!isFolderToSearch(root)) throw new Error(`${root} is not a folder. Give the folder to search in as path.`);
  const glob = splitGlob(input, context.run).pattern;
  const search = { root, glob, includeIgnored: input.include_ignored, deadline: searchDeadline() };
  const found = await walkFiles(context.run, search, ["--files"]);
  return { text: listPaths(found, nothingFound("file matches", search), context), details: { path: root } };
}

const MAX_LINES = 500;

/** A first pass lists the files that match. The lines come from files that are opened here, so never from a hidden one. */
export async function grepFiles(input: GrepInput, context: ToolContext): Promise<ToolOutput> {
  const root = allowedPath(context);
  const search = { root, glob: input.glob, includeIgnored: input.include_ignored, deadline: searchDeadline() };
  const matching = [
    // "auto" turns to PCRE2 for look-around and backreferences.
    ...["--engine=auto", "--crlf", `--regexp=${input.pattern}`],
    ...(input.literal ? ["--fixed-strings"] : []),
    ...(input.ignore_case ? ["--ignore-case"] : []),
  ];
  const result = (text: string) => ({ text, details: { path: root } });

  const isFolder = isFolderToSearch(root);
  if (!isFolder) {
    using file = openReal(root);
    const start = file.readAt(0, SNIFF_BYTES);
    if (isBinary(start)) return result(`${root} is ${describeBinary(start, file.stats.size)}.`);
  }
  const found = isFolder
    ? await walkFiles(context.run, search, ["--files-with-matches", ...matching])
    : { paths: [root] };
  const hint = /\n|\\n/.test(input.pattern) ? " A match cannot span lines." : "";
  const none = (isFolder ? nothingFound("matches", search) : "No matches.") + hint;
  if (input.files_only && isFolder) return result(listPaths(found, none, context));
  const args = [...matching, `--context=${input.context ?? 0}`];
  return result(await listLines(found, none, { args, deadline: search.deadline }, context));
}

async function listLines(
  { paths, omission }: FoundFiles,
  none: string,
  how: Pick<RipgrepCall, "args" | "deadline">,
  context: ToolContext,
) {
  const lines: string[] = [];
  let room = context.maxChars - FOOTER_CHARS;
  for await (const { path, text } of matchingLines(context.run, { ...how, paths, maxChars: room })) {
    room -= text.length + 1;
    if (room < 0 || lines.length === MAX_LINES) {
      const after = paths.length - 1 - paths.indexOf(path);
      const files = `${omission ? "at least " : ""}${counted(after + 1, "file")}`;
      const cut = `[More matches follow, in ${files}. Narrow the pattern, path or glob, or set files_only.]`;
      return [...lines, cut].join("\n");
    }
    lines.push(text);
  }
  if (lines.length === 0) lines.push(none);
  const note = how.deadline.aborted ? OUT_OF_TIME : omission;
  return [...lines, ...(note ? [`[${note}]`] : [])].join("\n");
}

const FILES_AT_ONCE = 64;
const MAX_LINE_BYTES = 300;
const BYTES_BEFORE_MATCH = 100;

const FORMAT_FLAGS = ["--with-filename", "--line-number", "--column", "--byte-offset", "--no-context-separator"];
/** One thread keeps the files in order. A mapped file that shrinks would kill the search. */
const READ_FLAGS = ["--threads=1", "--no-mmap", `--max-columns=${MAX_LINE_BYTES}`];
/** A match is "file:line:column:offset:text", and a line of context "file-line-offset-text". */
const RECORD = /^\/dev\/fd\/(\d+)(?::(\d+):(\d+):|-(\d+)-)(\d+)[:-](.*?)\r?$/s;
const OMITTED = /^\[Omitted long (?:line with \d+ match|matching line|context line)/;

interface LinesRequest extends Pick<RipgrepCall, "args" | "deadline"> {
  paths: string[];
  /** The most that one line may take. */
  maxChars: number;
}

async function* matchingLines(run: Run, { paths, args, deadline, maxChars }: LinesRequest) {
  for (let first = 0; first < paths.length; first += FILES_AT_ONCE) {
    using opened = new DisposableStack();
    const batch = paths.slice(first, first + FILES_AT_ONCE).flatMap((path) => {
      try {
        return [{ path, file: opened.use(openReal(path)) }];
      } catch {
        // It was removed or swapped since the first pass.
        return [];
      }
    });
    if (batch.length === 0) continue;

    const names = batch.map((_, index) => `/dev/fd/${FIRST_DESCRIPTOR + index}`);
    const files = batch.map(({ file }) => file.fd);
    const allArgs = [...FORMAT_FLAGS, ...READ_FLAGS, ...args, ...names];
    for await (const record of ripgrep(run, { args: allArgs, cwd: "/", separator: "\n", files, deadline })) {
      const [, descriptor, matchLine, column = "1", contextLine, offset, text = ""] = RECORD.exec(record) ?? [];
      const source = batch[Number(descriptor) - FIRST_DESCRIPTOR];
      if (!source) continue;
      const content = OMITTED.test(text)
        ? excerpt(withoutCutSecrets(source.file, run.services.redactor.credentials), Number(offset), Number(column))
        : text;
      const place = matchLine ? `:${matchLine}:` : `-${contextLine}-`;
      yield {
        path: source.path,
        text: cutEnd(escapeName(displayPath(source.path, run)) + place + content, maxChars - 1),
      };
    }
  }
}

/** The part of a long line that holds the match, with the column to read on from. */
function excerpt(file: OpenFile, lineOffset: number, column: number): string {
  // ripgrep's offsets leave out a BOM.
  const lineStart = lineOffset + bomLength(file.readAt(0, 3));
  const skipped = Math.max(0, column - 1 - BYTES_BEFORE_MATCH);
  const bytes = file.readAt(lineStart + skipped, MAX_LINE_BYTES + 1);
  const from = skipped > 0 ? characterStart(bytes, 3) : 0;
  const text = bytes.toString("utf8", from, characterStart(bytes, MAX_LINE_BYTES)).split(/\r?\n/, 1)[0];
  return `[long line, from column ${skipped + from + 1}] ${text}`;
}
