/**
 * A file as the model sees it, and the way back from there to its bytes. The view has LF for CRLF, no BOM, and U+FFFD
 * for bytes that are not UTF-8. A change is stated against the view, and every byte that it does not touch is copied.
 */
import { isUtf8 } from "node:buffer";
import { differ } from "../../lib/diff.ts";
import { bomLength } from "../../lib/media/content.ts";
import { head, tail } from "../../lib/text.ts";

export const UNDECODED = "\uFFFD";
const LF = 0x0a;
const CR = 0x0d;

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
