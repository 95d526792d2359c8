/**
 * What a subcommand prints: its result on stdout, and anything else on stderr. Nothing is lost to a slow reader, and a
 * closed pipe is no crash.
 */

import type { FileChange } from "../protocol/changes.ts";
import { plain, plainLine } from "./plain.ts";

export const print = <Result>({ json }: { json?: boolean }, result: Result, inWords: (result: Result) => string) =>
  json ? writeJson(result) : writeOut(plain(inWords(result)));

export const printNote = (text: string) => console.error("%s", plain(text));

/** Each on one line, however long it was. */
export function printNotes(problems: string[]) {
  for (const problem of problems) console.error("%s", plainLine(problem, 600));
}

const READER_GONE = ["EPIPE", "ECONNRESET", "ENOTCONN"];

const STUCK_READER_MS = 1_000;

const closed = Promise.withResolvers<void>();
let isClosed = false;
let failure: string | undefined;
let sink: Bun.FileSink | undefined;
const openWrites = new Set<PromiseWithResolvers<unknown>>();
let writesDone = 0;

/** Resolves when the reader has gone. Later writes are dropped. */
export const stdoutClosed = closed.promise;

/** Why output was lost, as to a full disk. A reader that goes away is no failure. */
export const stdoutFailure = () => failure;

/** Resolves when the reader has room for more. */
export async function writeOut(text: string) {
  if (isClosed) return;
  const write = Promise.withResolvers<unknown>();
  openWrites.add(write);
  try {
    sink ??= Bun.stdout.writer();
    Promise.all([sink.write(text), sink.flush()]).then(write.resolve, write.reject);
    await write.promise;
    writesDone++;
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!READER_GONE.includes(code)) failure = message;
    isClosed = true;
    closed.resolve();
  } finally {
    openWrites.delete(write);
  }
}

/** From now on, a reader that takes nothing for a second counts as gone, so that it cannot hold up the exit. */
export function limitStdoutWait() {
  let stuckAt: number | undefined;
  setInterval(() => {
    if (stuckAt === writesDone) for (const write of openWrites) write.reject({ code: "EPIPE" });
    stuckAt = openWrites.size > 0 ? writesDone : undefined;
  }, STUCK_READER_MS).unref();
}

export const jsonEscape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** JSON allows U+2028 and U+2029 as they are, but many readers take them for line breaks. C1 controls steer terminals. */
export const jsonLine = (value: unknown) =>
  `${JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029]/g, jsonEscape)}\n`;

export const writeJson = (value: unknown) => writeOut(jsonLine(value));

/** Columns padded by their width on screen. Cells are cleaned, since they may hold a model's words. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plainLine(cell, 80)));
  const widthOf = (column: number) => Math.max(...cells.map((row) => Bun.stringWidth(row[column] ?? "")));
  const widths = (cells[0] ?? []).map((_, column) => widthOf(column));
  const pad = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell));
  return cells.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

/** In local time, to the minute. */
export function localTime(iso: string): string {
  const at = new Date(iso);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const patchText = (files: FileChange[]) =>
  files.map(({ path, status, patch }) => patch ?? `${path}: ${status}, and binary or too large to show\n`).join("");
