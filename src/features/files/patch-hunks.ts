/** Applies one file's hunks. Only the lines marked - and + change: context keeps the file's own bytes. */

import { plainPunctuation } from "./confusables.ts";
import { explainMismatch, type Mask } from "./mismatch.ts";
import type { Hunk } from "./patch-parser.ts";
import { type Splice, splicesBetween, TextFile } from "./text-file.ts";

const MAX_LINES = 1_000_000;

interface Placement {
  hunk: Hunk;
  start: number;
  /** Another place that fits as well, if nothing in the hunk tells the two apart. */
  alternative?: number | undefined;
}

const oldLinesOf = ({ lines }: Hunk) => lines.filter(({ sign }) => sign !== "+").map(({ text }) => text);

/** The context after a hunk's last change may be the next hunk's too. */
function endOfChanges({ hunk: { lines }, start }: Placement): number {
  const last = lines.findLastIndex(({ sign }) => sign !== " ");
  return start + (last === -1 ? lines : lines.slice(0, last + 1)).filter(({ sign }) => sign !== "+").length;
}

export function applyHunks(bytes: Buffer, hunks: Hunk[], name: string, mask: Mask): Buffer {
  const original = new TextFile(bytes);
  if (original.view === "" || original.view.endsWith("\n")) return applyToWholeLines(original, hunks, name, mask);
  // A last line that has no ending gets one for the time of the patch.
  const addedEnding = original.view.endsWith("\r") ? "\r\n" : original.lastEnding;
  const result = applyToWholeLines(new TextFile(Buffer.concat([bytes, Buffer.from(addedEnding)])), hunks, name, mask);
  const ending = /\r?\n$/.exec(result.subarray(-2).toString("latin1"))?.[0] ?? "";
  return result.subarray(0, result.length - ending.length);
}

function applyToWholeLines(file: TextFile, hunks: Hunk[], name: string, mask: Mask): Buffer {
  const lines = file.view.split("\n", MAX_LINES + 2).slice(0, -1);
  if (lines.length > MAX_LINES) throw new Error(`${name} has over ${MAX_LINES} lines. Change it with a command.`);
  const indexes = lineIndexes(lines);
  const about = (hunk: Hunk) => `Hunk ${hunks.indexOf(hunk) + 1} of ${name}`;

  const placements: Placement[] = [];
  for (const hunk of hunks) {
    const old = oldLinesOf(hunk);
    const placement = place(hunk, indexes, lines.length, placements);
    if (!placement) {
      throw new Error(
        `${about(hunk)} does not match. ${explainMismatch(file, (old.length > 0 ? old : hunk.anchors).join("\n"), mask)}`,
      );
    }
    placements.push(placement);
  }

  // A hunk comes before the next one, so a match after that one does not count.
  for (const [index, { hunk, start, alternative }] of placements.entries()) {
    const next = placements[index + 1]?.start ?? -1;
    const isAfterNext = (place: number) => next > start && place >= next;
    if (alternative === undefined || isAfterNext(alternative) || hunk.lines.every(({ sign }) => sign === " ")) continue;
    throw new Error(
      `${about(hunk)} matches in more than one place (lines ${start + 1} and ${alternative + 1}). Add context lines, or "@@ " and the enclosing line.`,
    );
  }
  return file.apply(splicesOf(placements, lines, about));
}

function place(hunk: Hunk, indexes: LineIndexes, lineCount: number, earlier: Placement[]): Placement | undefined {
  const previous = earlier.at(-1);
  const cursor = previous ? endOfChanges(previous) : 0;
  const old = oldLinesOf(hunk);
  const anchor = findAnchor(hunk.anchors, indexes, cursor) ?? findAnchor(hunk.anchors, indexes, 0);
  if (old.length === 0) {
    if (hunk.atEnd) return { hunk, start: lineCount };
    if (hunk.lineNumber !== undefined) return { hunk, start: Math.min(hunk.lineNumber, lineCount) };
    if (hunk.anchors.length === 0) return { hunk, start: lineCount };
    return anchor === undefined ? undefined : { hunk, start: anchor + 1 };
  }

  const stated = hunk.atEnd ? lineCount - old.length : (hunk.lineNumber ?? 0) - 1;
  for (const index of stated >= 0 ? indexes : []) {
    if (index.find(old, stated) === stated) return { hunk, start: stated };
  }
  for (const index of indexes) {
    // From the anchor's own line, since models often repeat it as context.
    const anchored = anchor === undefined ? undefined : index.find(old, anchor);
    // Several hunks may name one enclosing line. Those after the first go on from the cursor.
    const isTaken = earlier.some(({ start }) => start === anchored);
    const start = isTaken ? (index.find(old, cursor) ?? anchored) : anchored;
    if (start !== undefined) return { hunk, start };
  }
  for (const index of indexes) {
    // Hunks should come in the file's order, and do not always.
    const start = index.find(old, cursor) ?? index.find(old, 0);
    if (start !== undefined) return { hunk, start, alternative: index.find(old, start + 1) };
  }
  return undefined;
}

/** The line of the last anchor. */
function findAnchor(anchors: string[], indexes: LineIndexes, from: number): number | undefined {
  if (anchors.length === 0) return undefined;
  const [, , trimmed] = indexes;
  let line: number | undefined = from - 1;
  for (const anchor of anchors) {
    if (line !== undefined) line = trimmed?.find([anchor], line + 1) ?? trimmed?.findWithin(anchor, line + 1);
  }
  return line;
}

function splicesOf(placements: Placement[], lines: string[], about: (hunk: Hunk) => string): Splice[] {
  const runs: { hunk: Hunk; from: number; to: number; text: string }[] = [];
  for (const { hunk, start } of placements) {
    let line = start;
    let run: (typeof runs)[number] | undefined;
    for (const { sign, text } of hunk.lines) {
      if (sign === " ") run = undefined;
      else if (!run) {
        run = { hunk, from: line, to: line, text: "" };
        runs.push(run);
      }
      if (sign !== "+") line++;
      if (run) run.to = line;
      if (run && sign === "+") run.text += `${text}\n`;
    }
  }

  let [line, position] = [0, 0];
  return runs
    .toSorted((a, b) => a.from - b.from || a.to - b.to)
    .flatMap(({ hunk, from, to, text }) => {
      if (from < line) throw new Error(`${about(hunk)} changes lines that another hunk changes too. Merge them.`);
      for (; line < from; line++) position += (lines[line]?.length ?? 0) + 1;
      const old = lines
        .slice(from, to)
        .map((removed) => `${removed}\n`)
        .join("");
      const splices = splicesBetween(old, text, position);
      [line, position] = [to, position + old.length];
      return splices;
    });
}

/** From the strictest to the loosest. */
const TOLERANCES = [
  (line: string) => line,
  (line: string) => line.trimEnd(),
  (line: string) => line.trim(),
  (line: string) => plainPunctuation(line.trim()),
];

/** In a file of lines that are all alike, each hunk could otherwise be compared with all of it, at every line. */
const MAX_COMPARED_CHARS = 1e9;
/** What looking at a line costs, beside its text. */
const LINE_CHARS = 32;

/** Finds consecutive lines in a file, after `normalise` has removed small errors that models make in copying. */
class LineIndex {
  readonly #lines: string[];
  readonly #places: Map<string | undefined, number[]>;
  #comparedChars = 0;

  constructor(
    lines: string[],
    private readonly normalise: (line: string) => string,
  ) {
    this.#lines = lines.map(normalise);
    this.#places = Map.groupBy(this.#lines.keys(), (place) => this.#lines[place]);
  }

  /** The first line, from `from` on, at which `run` starts. Only the places of its rarest line are tried. */
  find(run: string[], from: number): number | undefined {
    const wanted = run.map(this.normalise);
    const { places, offset } = wanted
      .map((line, offset) => ({ offset, places: this.#places.get(line) ?? [] }))
      .reduce((a, b) => (b.places.length < a.places.length ? b : a));
    for (let next = countBelow(places, from + offset); next < places.length; next++) {
      const start = (places[next] ?? 0) - offset;
      if (wanted.every((line, at) => this.#compared(start + at) === line)) return start;
    }
    return undefined;
  }

  /** The first line, from `from` on, that holds `text`. */
  findWithin(text: string, from: number): number | undefined {
    for (let place = from; place < this.#lines.length; place++) {
      if (this.#compared(place)?.includes(text)) return place;
    }
    return undefined;
  }

  #compared(place: number): string | undefined {
    const line = this.#lines[place];
    this.#comparedChars += LINE_CHARS + (line?.length ?? 0);
    if (this.#comparedChars > MAX_COMPARED_CHARS)
      throw new Error(
        "The patch takes too long to place. Send fewer hunks, each with a line that is rare in the file.",
      );
    return line;
  }
}

function countBelow(sorted: number[], limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** One for each tolerance, each built when it is first needed. */
type LineIndexes = Iterable<LineIndex>;

function lineIndexes(lines: string[]): LineIndexes {
  const built: LineIndex[] = [];
  return {
    *[Symbol.iterator]() {
      for (const [level, normalise] of TOLERANCES.entries()) {
        built[level] ??= new LineIndex(lines, normalise);
        yield built[level];
      }
    },
  };
}
