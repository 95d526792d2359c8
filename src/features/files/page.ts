/** One page of a text file, in memory that depends on neither the file's size nor its lines' length. */
import type { OpenFile } from "../../lib/files/read.ts";
import { bomLength } from "../../lib/media/content.ts";
import { counted } from "../../lib/text.ts";
import { pacer } from "../../lib/wait.ts";

const LF = 0x0a;
const CR = 0x0d;
const SCAN_BYTES = 256 * 1024;
/** Every result keeps this much of its budget for the line that says how to go on. */
export const FOOTER_CHARS = 200;

/** `offset` counts lines and `column` bytes within that line, both from 1. */
export interface PageRequest {
  offset: number;
  column: number;
  limit: number;
  maxChars: number;
}

type Readable = Pick<OpenFile, "readAt" | "readInto"> & { stats: { size: number | bigint } };

export const inMemory = (bytes: Buffer): Readable => ({
  stats: { size: bytes.length },
  readAt: (position, length) => bytes.subarray(position, position + length),
  readInto: (buffer, position) => bytes.subarray(position, position + buffer.length),
});

export async function readTextPage(file: Readable, request: PageRequest, signal: AbortSignal): Promise<string> {
  const { offset, column, limit } = request;
  const start = await seek(file, request, signal);
  let room = request.maxChars - FOOTER_CHARS;
  // No text has more characters than bytes, so whatever is taken from here fits.
  const window = file.readAt(start, room);
  if (window.length === 0 && offset === 1 && column === 1) return "[The file is empty.]";

  const lines: string[] = [];
  let at = 0;
  while (at < window.length && lines.length < limit) {
    const label = `${offset + lines.length}\t`;
    const lineFeed = window.indexOf(LF, at);
    const next = lineFeed === -1 ? window.length : lineFeed + 1;
    room -= label.length + next - at;
    if (room < 0) break;
    const end = lineFeed === -1 ? next : lineFeed - (lineFeed > at && window[lineFeed - 1] === CR ? 1 : 0);
    lines.push(label + window.toString("utf8", at, end));
    at = next;
  }

  if (lines.length === 0) return partOfLine(window, request);
  const left = Number(file.stats.size) - start - at;
  if (at < window.length) {
    const more = left > 0 ? `${counted(left, "byte")} more` : "More follows";
    lines.push(`[${more}. Go on with offset=${offset + lines.length}.]`);
  }
  return lines.join("\n");
}

function partOfLine(window: Buffer, { offset, column }: PageRequest): string {
  const label = `${offset}\t`;
  const end = characterStart(window, window.length - label.length - 2);
  const footer = `[Line ${offset} is cut. Go on with offset=${offset} column=${column + end}, or skip the rest of it with offset=${offset + 1}.]`;
  return `${label}${window.toString("utf8", 0, end)}\n${footer}`;
}

/** Steps back over the continuation bytes of UTF-8, of which a character has at most three. */
export function characterStart(bytes: Buffer, at: number): number {
  const back = [0, 1, 2, 3].find((steps) => ((bytes[at - steps] ?? 0) & 0xc0) !== 0x80) ?? 0;
  return Math.max(0, at - back);
}

/** The position in the file of a line and a column. Throws if there is no such place. */
async function seek(file: Readable, { offset, column }: PageRequest, signal: AbortSignal): Promise<number> {
  let lineStart = bomLength(file.readAt(0, 3));
  if (offset === 1 && column === 1) return lineStart;

  const buffer = Buffer.allocUnsafe(SCAN_BYTES);
  const pace = pacer(signal);
  let line = 1;
  for (let position = lineStart; ; position += SCAN_BYTES) {
    await pace();
    const chunk = file.readInto(buffer, position);
    let lineFeed = chunk.indexOf(LF);
    for (; lineFeed !== -1 && line < offset; lineFeed = chunk.indexOf(LF, lineFeed + 1)) {
      line++;
      lineStart = position + lineFeed + 1;
    }
    const scanned = position + (lineFeed === -1 ? chunk.length : lineFeed + 1);
    if (line === offset && lineStart + column <= scanned) return lineStart + column - 1;
    if (lineFeed === -1 && chunk.length === SCAN_BYTES) continue;

    const lines = scanned > lineStart ? line : line - 1;
    if (lines < offset) throw new Error(`offset=${offset} is past the end: the file has ${counted(lines, "line")}.`);
    throw new Error(`column=${column} is past the end of line ${offset}. Go on with offset=${offset + 1}.`);
  }
}

/** More than a caller drops from the end of what it has read. */
const MARGIN_BYTES = 32;

/** Half a secret would not be recognised and masked. So one that a read cuts through is read as asterisks. */
export function withoutCutSecrets<File extends Pick<OpenFile, "readAt">>(file: File, secrets: string[]): File {
  const reach = Buffer.byteLength(secrets[0] ?? "");
  if (reach === 0) return file;

  function readAt(position: number, length: number): Buffer {
    const start = Math.min(reach, position);
    const end = start + length;
    const wide = file.readAt(position - start, end + reach);
    const cuts: [from: number, to: number][] = [];
    const isCutShort = wide.length >= end && length > MARGIN_BYTES;
    for (const secret of secrets) {
      const size = Buffer.byteLength(secret);
      for (let at = wide.indexOf(secret); at >= 0 && at < end; at = wide.indexOf(secret, at + 1)) {
        if ((at < start && at + size > start) || (isCutShort && at + size > end - MARGIN_BYTES))
          cuts.push([at, at + size]);
      }
    }
    const bytes = cuts.length > 0 ? Buffer.from(wide) : wide;
    for (const [from, to] of cuts) bytes.fill("*", from, to);
    return bytes.subarray(start, end);
  }
  return { ...file, readAt };
}
