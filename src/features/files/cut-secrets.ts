import type { OpenFile } from "../../lib/files/read.ts";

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
