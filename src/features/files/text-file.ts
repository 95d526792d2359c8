/**
 * A file as the model sees it, and the way back from there to its bytes. The view has LF for CRLF, no BOM, and U+FFFD
 * for bytes that are not UTF-8. A change is stated against the view, and every byte that it does not touch is copied.
 */
import { isUtf8 } from "node:buffer";
import { differ } from "../../lib/diff.ts";
import { bomLength, isBinary } from "../../lib/media/content.ts";
import { head, tail } from "../../lib/text.ts";

export const UNDECODED = "\uFFFD";
const LF = 0x0a;
const CR = 0x0d;
const MAX_LISTED_LINES = 8;

/** Replaces `view.slice(from, to)`. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

export const withLineFeeds = (text: string) => text.replaceAll("\r\n", "\n");

export class TextFile {
  readonly view: string;
  readonly isUtf8: boolean;
  readonly #lastLineEnd: number;

  /** With `showsCr`, line endings are ordinary characters: for a change that spells them out. */
  constructor(
    readonly bytes: Buffer,
    private readonly showsCr = false,
  ) {
    const text = bytes.toString("utf8", bomLength(bytes));
    this.view = showsCr ? text : withLineFeeds(text);
    this.isUtf8 = isUtf8(bytes);
    this.#lastLineEnd = bytes.lastIndexOf(LF);
  }

  /** `splices` are in order and do not overlap. */
  apply(splices: Iterable<Splice>): Buffer {
    const { bytes, view } = this;
    const out = new Bun.ArrayBufferSink();
    let byte = bomLength(bytes);
    let char = 0;
    let copied = 0;
    let lineEnd = -1;

    const advance = (to: number, notice?: (seen: string, stored: Buffer) => void) => {
      while (char < to) {
        const point = view.codePointAt(char) ?? 0;
        const length = this.#storedLength(point, byte);
        if (point === LF || point === 0xfffd) notice?.(String.fromCharCode(point), bytes.subarray(byte, byte + length));
        byte += length;
        char += point > 0xffff ? 2 : 1;
      }
    };

    for (const { from, to, text } of splices) {
      advance(from);
      out.write(bytes.subarray(copied, byte));
      const removed: Removed = { endings: [], undecoded: [] };
      advance(to, (seen, stored) => removed[seen === UNDECODED ? "undecoded" : "endings"].push(stored));
      copied = byte;
      // Searched for once a line, however many splices the line has.
      if (lineEnd < byte && lineEnd < this.#lastLineEnd) lineEnd = bytes.indexOf(LF, Math.min(byte, this.#lastLineEnd));
      for (const piece of this.#encode(text, removed, lineEnd)) out.write(piece);
    }
    out.write(bytes.subarray(copied));
    return Buffer.from(out.end() as ArrayBuffer);
  }

  #storedLength(point: number, at: number): number {
    if (point === LF) return this.bytes[at] === CR ? 2 : 1;
    if (point === 0xfffd) return [3, 2].find((n) => this.#isOneCharacter(at, n)) ?? 1;
    return point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x1_0000 ? 3 : 4;
  }

  #isOneCharacter = (at: number, length: number) =>
    at + length <= this.bytes.length && this.bytes.toString("utf8", at, at + length).length === 1;

  /** Line endings and undecoded bytes take the place of those removed, in order. Further endings follow their line. */
  *#encode(text: string, { endings, undecoded }: Removed, lineEnd: number): Iterable<Buffer | string> {
    const [spareEndings, spareBytes] = [endings.values(), undecoded.values()];
    const count = text.split(UNDECODED).length - 1;
    if (count > 0 && count !== undecoded.length && !this.isUtf8) {
      throw new Error(
        `The file is not UTF-8, and it is unclear which bytes the ${UNDECODED} in the new text stand for. Make smaller edits that leave each ${UNDECODED} where it is.`,
      );
    }
    for (const piece of text.split(/([\n\uFFFD])/)) {
      if (piece === UNDECODED) yield spareBytes.next().value ?? piece;
      else if (piece !== "\n" || this.showsCr) yield piece;
      else yield spareEndings.next().value ?? endings.at(-1) ?? this.#endingAt(lineEnd);
    }
  }

  #endingAt = (lineEnd: number) => (this.bytes[lineEnd - 1] === CR ? "\r\n" : "\n");

  get lastEnding(): string {
    return this.#endingAt(this.#lastLineEnd);
  }
}

interface Removed {
  endings: Buffer[];
  undecoded: Buffer[];
}

/** The smallest splices that turn `before` into `after`, so that what the two share keeps its own bytes. */
export function splicesBetween(before: string, after: string, at = 0): Splice[] {
  const blocks: Splice[] = [];
  let position = 0;
  for (const { value, added, removed } of differ.lines(before, after)) {
    const last = blocks.at(-1);
    const block = last?.to === position ? last : { from: position, to: position, text: "" };
    if (added) block.text += value;
    else position += value.length;
    if (removed) block.to = position;
    if ((added || removed) && block !== last) blocks.push(block);
  }
  return blocks.map(({ from, to, text }) => {
    const [start, end] = sharedEnds(before.slice(from, to), text);
    return { from: at + from + start, to: at + to - end, text: text.slice(start, text.length - end) };
  });
}

function sharedEnds(a: string, b: string): [start: number, end: number] {
  const most = Math.min(a.length, b.length);
  let start = 0;
  while (start < most && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return [head(a, start).length, tail(a, end).length];
}

/** Such as "lines 3, 10, 42", for ascending positions in `view`. */
export function linesAt(view: string, positions: number[]): string {
  let line = 1;
  let lineFeed = view.indexOf("\n");
  const numbers = new Set<number>();
  for (const position of positions.slice(0, MAX_LISTED_LINES)) {
    for (; lineFeed !== -1 && lineFeed < position; lineFeed = view.indexOf("\n", lineFeed + 1)) line++;
    numbers.add(line);
  }
  const more = positions.length > MAX_LISTED_LINES ? ", …" : "";
  return `${numbers.size === 1 ? "line" : "lines"} ${[...numbers].join(", ")}${more}`;
}

/** Like `text.indexOf`, but in linear time: on repetitive data, a string search takes quadratic time. */
export function textSearcher(text: string): (needle: string, from?: number) => number {
  const units = Buffer.from(text, "utf16le");
  return (needle, from = 0) => {
    const at = units.indexOf(needle, from * 2, "utf16le");
    return at === -1 ? -1 : at / 2;
  };
}

export const includesText = (text: string, needle: string) => textSearcher(text)(needle) !== -1;

/** ISO-2022-JP has only 7-bit bytes, so it passes for UTF-8. This sequence starts its kanji. */
const ISO_2022_JP = "\x1b$B";

export const hasOtherEncoding = (bytes: Buffer) => !isBinary(bytes) && (!isUtf8(bytes) || bytes.includes(ISO_2022_JP));

/**
 * Throws if replacing `old` by `bytes` would mix two encodings, or lose the characters that read could not show.
 * New text is always UTF-8. A file's own encoding cannot be told from its bytes, so nothing is converted to it.
 */
export function assertOneEncoding(old: Buffer, bytes: Buffer, name: string) {
  if (!hasOtherEncoding(old)) return;
  if (occurrences(bytes, UNDECODED) > occurrences(old, UNDECODED)) {
    throw new Error(
      `${name} is not UTF-8, and this would replace its characters with ${UNDECODED}. Nothing was changed. Read it, and change only the lines that need it.`,
    );
  }
  const added = hasOtherEncoding(bytes) && firstAdded(old.toString(), bytes.toString());
  if (!added) return;
  const text = old.toString();
  const where = linesAt(text, [text.indexOf(isUtf8(old) ? ISO_2022_JP : UNDECODED)]);
  throw new Error(
    `${name} is not UTF-8 (see ${where}), so adding "${added}" as UTF-8 would leave it in two encodings. Nothing was changed. Add only ASCII, or use a command that writes the file's own encoding, such as iconv.`,
  );
}

function occurrences(bytes: Buffer, text: string): number {
  let count = 0;
  for (let at = bytes.indexOf(text); at !== -1; at = bytes.indexOf(text, at + 1)) count++;
  return count;
}

/** Some bytes of another encoding happen to be valid UTF-8, so only what `before` did not hold counts. */
function firstAdded(before: string, after: string): string | undefined {
  const beyondAscii = /[^\p{ASCII}\uFFFD]/gu;
  const counts = new Map<string, number>();
  for (const [char] of before.matchAll(beyondAscii)) counts.set(char, (counts.get(char) ?? 0) + 1);
  for (const [char] of after.matchAll(beyondAscii)) {
    const left = counts.get(char);
    if (!left) return char;
    counts.set(char, left - 1);
  }
  return undefined;
}
