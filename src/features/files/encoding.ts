/** New text is always UTF-8. A file's own encoding cannot be told from its bytes, so nothing is converted to it. */
import { isUtf8 } from "node:buffer";
import { isBinary } from "../../lib/media/content.ts";
import { linesAt } from "./nearest.ts";
import { UNDECODED } from "./text-file.ts";

/** ISO-2022-JP has only 7-bit bytes, so it passes for UTF-8. This sequence starts its kanji. */
const ISO_2022_JP = "\x1b$B";

export const hasOtherEncoding = (bytes: Buffer) => !isBinary(bytes) && (!isUtf8(bytes) || bytes.includes(ISO_2022_JP));

/** Throws if replacing `old` by `bytes` would mix two encodings, or lose the characters that read could not show. */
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
