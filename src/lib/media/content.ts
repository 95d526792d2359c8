/** What a file is, judged from its first bytes. Its name says nothing. */

/** As many as git looks at. */
export const SNIFF_BYTES = 8_000;

export const isBinary = (bytes: Uint8Array) => bytes.subarray(0, SNIFF_BYTES).includes(0);

/** Many a PDF has no NUL, and would pass for text. */
export const isPdf = (start: Buffer) => /^(\xef\xbb\xbf)?\s*%PDF-\d/.test(start.toString("latin1", 0, 1024));

export const bomLength = (bytes: Uint8Array) => (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? 3 : 0);

/** Completes "<name> is …" for bytes that are not text. */
export function describeBinary(bytes: Uint8Array, size: number | bigint): string {
  const mark = bytes.subarray(0, 2).toHex();
  return mark === "fffe" || mark === "feff"
    ? "UTF-16 text, not UTF-8. Convert it with `iconv -f UTF-16 -t UTF-8`"
    : `a binary file (${size} bytes), not text`;
}
