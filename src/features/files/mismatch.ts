/** Says why some text is not in a file, and shows the place that is most like it. */
import { MASK } from "../../lib/redaction/redactor.ts";
import { cutEnd } from "../../lib/text.ts";
import { includesText, type TextFile, UNDECODED } from "./text-file.ts";

const MAX_EXPLAINED_CHARS = 4_000_000;
const MAX_SHOWN_LINES = 8;
const MAX_SHOWN_CHARS = 200;
const MAX_COMPARED_CHARS = 400;
/** Below this share of common letter pairs, two lines have nothing to do with each other. */
const MIN_SIMILARITY = 0.4;

export type Mask = (text: string) => string;

export function explainMismatch(file: TextFile, wanted: string, mask: Mask): string {
  if (file.view.length > MAX_EXPLAINED_CHARS) return "Find the place with grep, and read it.";
  // Masked before anything is cut, since half a credential would no longer be recognised.
  const view = mask(file.view);
  const cause = causeOfMismatch(file, view, wanted);
  const [lines, wantedLines] = [view.split("\n"), wanted.replace(/\n$/, "").split("\n")];
  const start = byEqualLines(lines, wantedLines) ?? bySimilarLine(lines, wantedLines);
  if (start === undefined) return `${cause}Nothing in the file is like it. Read the file again.`;

  const differing = Math.max(
    0,
    wantedLines.findIndex((line, index) => lines[start + index] !== line),
  );
  const first = Math.max(0, Math.min(start + differing, lines.length - 1) - 2);
  const excerpt = lines
    .slice(first, first + Math.min(MAX_SHOWN_LINES, wantedLines.length + 4))
    .map((line, index) => `${first + index + 1}\t${around(line, wantedLines[first + index - start] ?? "")}`);
  const yours = JSON.stringify(cutEnd(wantedLines[differing] ?? "", MAX_SHOWN_CHARS));
  return `${cause}The nearest place is below. At line ${Math.max(0, start + differing) + 1} you have ${yours}.\n${excerpt.join("\n")}`;
}

function causeOfMismatch(file: TextFile, view: string, wanted: string): string {
  const squeezed = (text: string) => text.replace(/\s+/g, "");
  const unnumbered = wanted.replace(/^ *\d+\t/gm, "");
  if (wanted.includes(MASK) && view !== file.view) {
    return `${MASK} stands for a credential that you cannot see. Match the text beside it. `;
  }
  if (unnumbered !== wanted && includesText(view, unnumbered)) return "Leave out the line numbers that read adds. ";
  if (view.includes("\r") && !view.includes("\n")) return "The file ends its lines with \\r alone. ";
  if (includesText(squeezed(view), squeezed(wanted))) return "It differs only in whitespace. ";
  if (includesText(view.toLowerCase(), wanted.toLowerCase())) return "It differs only in case. ";
  return file.isUtf8 ? "" : `The file is not UTF-8: write ${UNDECODED} wherever read shows it. `;
}

/** Each line that the two share votes for where the wanted text would start. */
function byEqualLines(lines: string[], wanted: string[]): number | undefined {
  const places = new Map(wanted.map((line, index) => [line.trim(), index]));
  const votes = new Map<number, number>();
  let best: { start: number; weight: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const text = line.trim();
    const place = places.get(text);
    // A lone brace is everywhere, and says nothing.
    if (place === undefined || !/[\p{L}\p{N}]/u.test(text)) continue;
    const start = index - place;
    const weight = (votes.get(start) ?? 0) + text.length;
    votes.set(start, weight);
    if (weight > (best?.weight ?? 0)) best = { start, weight };
  }
  return best?.start;
}

function bySimilarLine(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a));
  const probe = longest.trim().slice(0, MAX_COMPARED_CHARS).toLowerCase();
  const pairs = new Set(Array.from({ length: probe.length - 1 }, (_, at) => pairAt(probe, at)));
  let best = { index: -1, score: 0 };
  for (const [index, line] of lines.entries()) {
    const text = line.trim().toLowerCase();
    const shared = new Set<number>();
    for (let at = 0; at < text.length - 1; at++) if (pairs.has(pairAt(text, at))) shared.add(pairAt(text, at));
    // Of two lines with as much in common, the shorter is the nearer.
    const score = shared.size + 1 / (text.length + 2);
    if (shared.size >= pairs.size * MIN_SIMILARITY && shared.size > 0 && score > best.score) best = { index, score };
  }
  return best.index === -1 ? undefined : best.index - wanted.indexOf(longest);
}

const pairAt = (text: string, at: number) => (text.charCodeAt(at) << 16) | text.charCodeAt(at + 1);

/** Of a long line, the part where `wanted` seems to begin or end. */
function around(line: string, wanted: string): string {
  if (line.length <= MAX_SHOWN_CHARS) return line;
  const at = Math.max(line.indexOf(wanted.trim().slice(0, 12)), line.indexOf(wanted.trim().slice(-12)));
  const from = Math.max(0, at - MAX_SHOWN_CHARS / 2);
  return (from > 0 ? "…" : "") + cutEnd(line.slice(from), MAX_SHOWN_CHARS);
}
