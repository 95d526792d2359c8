/** Finds a run of lines in a file: exactly if it can, and otherwise despite the slips that models make in copying. */
import { plainPunctuation } from "./lookalike.ts";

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

export class LineIndex {
  readonly #lines: string[];
  readonly #places = new Map<string, number[]>();
  #comparedChars = 0;

  constructor(
    lines: string[],
    private readonly normalise: (line: string) => string,
  ) {
    this.#lines = lines.map(normalise);
    for (const [place, line] of this.#lines.entries()) this.#places.getOrInsertComputed(line, () => []).push(place);
  }

  /** The first line, from `from` on, at which `run` starts. Only the places of its rarest line are tried. */
  find(run: string[], from: number): number | undefined {
    const wanted = run.map(this.normalise);
    const rarest = wanted
      .map((line, offset) => ({ offset, places: this.#places.get(line) ?? [] }))
      .reduce((a, b) => (b.places.length < a.places.length ? b : a));
    const { places, offset } = rarest;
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
export function lineIndexes(lines: string[]): Iterable<LineIndex> {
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
