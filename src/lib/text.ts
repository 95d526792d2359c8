/** Shortening, escaping and comparing text. A cut is always marked, and never falls inside a surrogate pair. */

const splitsPair = (text: string, at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff;

export const head = (text: string, chars: number) => text.slice(0, splitsPair(text, chars) ? chars - 1 : chars);

export function tail(text: string, chars: number): string {
  const from = Math.max(0, text.length - chars);
  return text.slice(splitsPair(text, from) ? from + 1 : from);
}

/** At most `chars` long, ending in an ellipsis if anything was dropped. */
export const cutEnd = (text: string, chars: number) => (text.length <= chars ? text : `${head(text, chars - 1)}…`);

const MARK_CHARS = 40;

/** Keeps both ends, since a text tends to open with what it is and close with how it turned out. */
export function cutMiddle(text: string, chars: number): string {
  if (text.length <= chars) return text;
  if (chars <= MARK_CHARS) return cutEnd(text, chars);
  const half = (chars - MARK_CHARS) >> 1;
  const [start, end] = [head(text, half), tail(text, half)];
  return `${start}\n[… ${text.length - start.length - end.length} characters cut …]\n${end}`;
}

export const firstLine = (text: string, chars: number) => cutEnd(text.trim().split(/\r?\n/, 1)[0] ?? "", chars);

/** The first of `lines` that fit in `chars`. */
export function linesThatFit(lines: Iterable<string>, chars: number): string[] {
  const kept: string[] = [];
  let room = chars;
  for (const line of lines) {
    room -= line.length + 1;
    if (room < 0) break;
    kept.push(line);
  }
  return kept;
}

/** Whether each of `parts` is in `text`, after the one before it. */
export function includesInOrder(text: string, parts: Iterable<string>, from = 0): boolean {
  let end = from;
  for (const part of parts) {
    const at = text.indexOf(part, end);
    if (at === -1) return false;
    end = at + part.length;
  }
  return true;
}

/** "1 file", "2 files". `figure` is the count as it is to be written. */
export const counted = (count: number, noun: string, figure = String(count)) =>
  `${figure} ${noun}${count === 1 ? "" : "s"}`;

/** "a, b and 3 more". */
export const listSome = (names: string[], most: number) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");

/** A file's or folder's name as it is typed after `/` or `$`. */
export const typedName = (name: string) => name.normalize("NFC").trim().toLowerCase().replace(/\s+/g, "-");

/** A dot or dash at the end would be taken for the sentence's. */
export const NAME = /[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,62}[\p{L}\p{N}_])?/u;

const WHOLE_NAME = new RegExp(`^${NAME.source}$`, "u");

export function assertTypable(name: string) {
  if (!WHOLE_NAME.test(name))
    throw new Error("Rename it: a name has up to 64 letters, digits and _, with - or . only between them.");
}

/** The name that was most likely meant, if any is close. A name's part after its prefix counts as the name. */
export function nearest(typed: string, names: readonly string[]): string | undefined {
  const bare = (name: string) => name.replace(/^.*:(?=.)/, "");
  const editsTo = (name: string) =>
    name.startsWith(typed) || withinOneEdit(typed, name) || bare(name) === bare(typed) ? 1 : editsBetween(typed, name);
  const close = names
    .map((name) => ({ name, edits: editsTo(name) }))
    .filter(({ edits }) => edits <= Math.ceil(bare(typed).length / 3));
  return close.sort((a, b) => a.edits - b.edits)[0]?.name;
}

/** Levenshtein's distance. */
function editsBetween(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const char of from) {
    const above = row;
    row = [];
    for (const [column, cost] of above.entries()) {
      const replaced = (above[column - 1] ?? Infinity) + (char === to[column - 1] ? 0 : 1);
      row.push(Math.min(cost + 1, (row.at(-1) ?? Infinity) + 1, replaced));
    }
  }
  return row.at(-1) ?? 0;
}

/** Equal, or but for one letter added, dropped or changed, or two swapped. */
export function withinOneEdit(typed: string, word: string): boolean {
  if (Math.abs(typed.length - word.length) > 1) return false;
  let same = 0;
  while (same < word.length && typed[same] === word[same]) same++;
  const [a, b] = [typed.slice(same), word.slice(same)];
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || `${a[1]}${a[0]}${a.slice(2)}` === b;
}

/** Spells out the characters that would hide or reorder text on a screen. Tabs and line breaks stay. */
export const visible = (text: string) =>
  text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`);

/** Characters that take no room, but for those that join or style an emoji. */
const UNSEEN = /(?!(?<=\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?)(?:\u200d|\ufe0f))[\p{DI}\u2028\u2029]/gu;

/** For text that the person approves: every invisible character is spelled out. */
export const exactly = (text: string) =>
  visible(text)
    .replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
    .replaceAll("\t", "    ");

export const shellWords = (words: string[]) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

/** As a block of code in Markdown, inside a fence that nothing in the text can close. */
export function fenced(text: string, language = ""): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export const firstSentence = (text: string) => text.replace(/(?<=\.) .*/s, "");
