import { type OpenFile, openReal } from "../../lib/files/read.ts";
import { bomLength } from "../../lib/media/content.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import { withoutCutSecrets } from "./cut-secrets.ts";
import { characterStart } from "./page.ts";
import { oneLine, shown } from "./paths.ts";
import { FIRST_DESCRIPTOR, ripgrep } from "./ripgrep-process.ts";

const FILES_AT_ONCE = 64;
const MAX_LINE_BYTES = 300;
const BYTES_BEFORE_MATCH = 100;

const FORMAT = ["--with-filename", "--line-number", "--column", "--byte-offset", "--no-context-separator"];
/** One thread keeps the files in order. A mapped file that shrinks would kill the search. */
const MANNER = ["--threads=1", "--no-mmap", `--max-columns=${MAX_LINE_BYTES}`];
/** A match is "file:line:column:offset:text", and a line of context "file-line-offset-text". */
const RECORD = /^\/dev\/fd\/(\d+)(?::(\d+):(\d+):|-(\d+)-)(\d+)[:-](.*?)\r?$/s;
const OMITTED = /^\[Omitted long (?:line with \d+ match|matching line|context line)/;

interface Request {
  paths: string[];
  args: string[];
  deadline: AbortSignal;
  /** The most that one line may take. */
  maxChars: number;
}

export async function* matchingLines(run: Run, { paths, args, deadline, maxChars }: Request) {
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
    const call = { args: [...FORMAT, ...MANNER, ...args, ...names], cwd: "/", separator: "\n", files, deadline };
    for await (const record of ripgrep(run, call)) {
      const [, descriptor, matchLine, column = "1", contextLine, offset, text = ""] = RECORD.exec(record) ?? [];
      const source = batch[Number(descriptor) - FIRST_DESCRIPTOR];
      if (!source) continue;
      const content = OMITTED.test(text)
        ? excerpt(withoutCutSecrets(source.file, run.services.redactor.credentials), Number(offset), Number(column))
        : text;
      const place = matchLine ? `:${matchLine}:` : `-${contextLine}-`;
      yield { path: source.path, text: cutEnd(oneLine(shown(source.path, run)) + place + content, maxChars - 1) };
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
