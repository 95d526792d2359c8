/** The "*** Begin Patch" format. A mistake that leaves only one meaning is accepted. Any other is an error with its line. */

import { describeIssues } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";
import { FilePath } from "./paths.ts";

const MAX_FILES = 500;
const MAX_HUNKS = 2_000;

interface HunkLine {
  sign: " " | "-" | "+";
  text: string;
}

export interface Hunk {
  /** Lines that lead to the place, outermost first, such as a class and then its method. */
  anchors: string[];
  /** Where a unified diff's "@@ -12,3 +12,4 @@" says that it starts. */
  lineNumber?: number;
  lines: HunkLine[];
  atEnd: boolean;
}

export type Operation =
  | { kind: "add"; path: string; content: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; moveTo?: string; hunks: Hunk[] };

interface Line {
  number: number;
  text: string;
}

const BEGIN = /^\s*\*\*\* ?Begin Patch\b/i;
const END = /^\s*\*\*\* ?End Patch\b[\s*]*$/i;
const FILE = /^\*\*\* ?(Add|Delete|Update) File:(.*)$/is;
const MOVE = /^\*\*\* ?Move to:(.*)$/is;
const END_OF_FILE = /^\*\*\* ?End of File\b/i;
const UNIFIED_RANGE = /^-(\d+)(?:,\d+)? \+\d+(?:,\d+)? ?(?:@@|$)/;
const NO_NEWLINE = "\\ No newline at end of file";

/** In the order that the effect lists them. */
export function operationPaths(operation: Operation): { path: string; isRemoved: boolean }[] {
  const moveTo = operation.kind === "update" ? operation.moveTo : undefined;
  const source = { path: operation.path, isRemoved: operation.kind === "delete" || moveTo !== undefined };
  return moveTo === undefined ? [source] : [source, { path: moveTo, isRemoved: false }];
}

export function parsePatch(patch: string): Operation[] {
  const sections: { header: Line; body: Line[] }[] = [];
  for (const line of withinEnvelope(patch)) {
    const section = sections.at(-1);
    if (FILE.test(line.text)) sections.push({ header: line, body: [] });
    else if (section) section.body.push(line);
    else if (line.text.trim())
      throw invalid(line, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
  }
  if (sections.length === 0)
    throw new Error('The patch names no file. Each starts with a line like "*** Update File: path".');
  if (sections.length > MAX_FILES) throw new Error(`The patch has over ${MAX_FILES} files. Split it.`);
  return sections.map(({ header, body }) => parseSection(header, body));
}

/** Leaves out a code fence or a here-document around the patch, and joins several patches into one. */
function withinEnvelope(patch: string): Line[] {
  const all = patch
    .toWellFormed()
    .replace(/^\uFEFF/, "")
    .split(/\r?\n/);
  const start = all.findIndex((text) => BEGIN.test(text) || FILE.test(text));
  const indent = /^\s*/.exec(all[start] ?? "")?.[0] ?? "";
  const isIndented = all
    .slice(start + 1)
    .find((text) => text.trim())
    ?.startsWith(`${indent}***`);
  const lines = all
    .map((text, index) => ({
      number: index + 1,
      text: isIndented && text.startsWith(indent) ? text.slice(indent.length) : text,
    }))
    .slice(Math.max(0, start));

  const end = lines.findLastIndex(({ text }) => END.test(text));
  // Without its last line a patch may have been cut short, and half of a change is worse than none.
  if (start !== -1 && (end === -1 || lines.slice(end).some(({ text }) => FILE.test(text)))) {
    throw new Error('The patch does not end with "*** End Patch". Send all of it.');
  }
  const isMarker = ({ text }: Line) => text.startsWith("***") && (BEGIN.test(text) || END.test(text));
  return lines
    .slice(0, end === -1 ? undefined : end)
    .filter((line, index) => !isMarker(line) && !(index === 0 && BEGIN.test(line.text)));
}

function parseSection(header: Line, wholeBody: Line[]): Operation {
  const [, verb = "", name = ""] = FILE.exec(header.text) ?? [];
  const path = parsePath(name, header);
  const body = withoutTrailingBlanks(wholeBody.filter(({ text }) => text !== NO_NEWLINE));

  if (verb.toLowerCase() === "add") {
    const content = body
      .filter(({ text }, index) => !END_OF_FILE.test(text) && !(index === 0 && text.startsWith("@@")))
      .map((line) => {
        if (line.text !== "" && !line.text.startsWith("+"))
          throw invalid(line, 'each line of a new file starts with "+"');
        return `${line.text.slice(1)}\n`;
      })
      .join("");
    const lacksNewline = withoutTrailingBlanks(wholeBody).at(-1)?.text === NO_NEWLINE;
    return { kind: "add", path, content: lacksNewline ? content.slice(0, -1) : content };
  }

  if (verb.toLowerCase() === "delete") {
    const stray = body.find(({ text }) => !/^(-|@@|$)/.test(text));
    if (stray) throw invalid(stray, 'nothing follows "*** Delete File:"');
    return { kind: "delete", path };
  }

  const move = body.find(({ text }) => MOVE.test(text));
  const hunks = parseHunks(body.filter((line) => line !== move));
  if (move) return { kind: "update", path, moveTo: parsePath(MOVE.exec(move.text)?.[1] ?? "", move), hunks };
  if (!hunks.some(({ lines }) => lines.some(({ sign }) => sign !== " "))) {
    throw invalid(header, 'no line under it starts with "+" or "-"');
  }
  return { kind: "update", path, hunks };
}

function parseHunks(body: Line[]): Hunk[] {
  const hasUnifiedHeader =
    body[0]?.text.startsWith("--- ") && body[1]?.text.startsWith("+++ ") && body[2]?.text.startsWith("@@");
  const hunks: Hunk[] = [];
  // A bare empty line is context whose space was dropped, unless it only separates hunks.
  let blanks = 0;
  for (const line of body.slice(hasUnifiedHeader ? 2 : 0)) {
    const { text } = line;
    const sign = text[0];
    if (sign === undefined) {
      blanks++;
      continue;
    }
    let hunk = hunks.at(-1);
    if (!hunk || hunk.atEnd || (text.startsWith("@@") && hunk.lines.length > 0)) {
      hunk = { anchors: [], lines: [], atEnd: false };
      if (hunks.push(hunk) > MAX_HUNKS) throw invalid(line, `one file may have at most ${MAX_HUNKS} hunks`);
    }
    if (text.startsWith("@@")) addAnchor(hunk, text.slice(2).trim());
    else if (END_OF_FILE.test(text)) hunk.atEnd = true;
    else if (sign === " " || sign === "-" || sign === "+") {
      for (; blanks > 0 && hunk.lines.length > 0; blanks--) hunk.lines.push({ sign: " ", text: "" });
      hunk.lines.push({ sign, text: text.slice(1) });
    } else throw invalid(line, 'each line of a hunk starts with a space, "-" or "+"');
    blanks = 0;
  }
  return hunks.filter(({ lines }) => lines.length > 0);
}

function addAnchor(hunk: Hunk, text: string) {
  const range = UNIFIED_RANGE.exec(text);
  if (range) hunk.lineNumber = Number(range[1]);
  const anchor = text.slice(range?.[0].length).replace(/@@$/, "").trim();
  if (anchor) hunk.anchors.push(anchor);
}

function parsePath(text: string, line: Line): string {
  const parsed = FilePath.safeParse(text.trim().replace(/^(["'`])(.*)\1$/, "$2"));
  if (!parsed.success) throw invalid(line, `the path is not usable (${describeIssues(parsed.error)})`);
  if (parsed.data.endsWith("/")) throw invalid(line, "the path names a folder");
  return parsed.data;
}

const withoutTrailingBlanks = (lines: Line[]) => lines.slice(0, lines.findLastIndex(({ text }) => text !== "") + 1);

const invalid = ({ number, text }: Line, problem: string) =>
  new Error(`Line ${number} of the patch, ${JSON.stringify(cutEnd(text, 120))}: ${problem}. Nothing was changed.`);
