const MAX_LINE_BYTES = 64 * 1024 * 1024;

const NEWLINE = 10;
const EDGE_BYTES = 512;

/** All that is kept of a line over the limit: its start, as soon as it passes the limit, and later its end. */
export type Edge = { head: string } | { tail: string };

/** Splits bytes into lines. */
export async function* readLines(
  input: AsyncIterable<Uint8Array>,
  maxBytes = MAX_LINE_BYTES,
): AsyncGenerator<string | Edge> {
  const decoder = new TextDecoder();
  let pieces: Uint8Array[] = [];
  let bytes = 0;
  function finished() {
    const text = decoder.decode(Buffer.concat(pieces));
    return bytes > maxBytes ? { tail: text } : text;
  }

  for await (const chunk of input) {
    for (let from = 0; from < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, from);
      const piece = chunk.subarray(from, newline < 0 ? undefined : newline);
      const fitted = bytes <= maxBytes;
      bytes += piece.length;
      pieces.push(piece);
      if (bytes > maxBytes) {
        const kept = Buffer.concat(pieces);
        if (fitted) yield { head: decoder.decode(kept.subarray(0, EDGE_BYTES)) };
        pieces = [kept.subarray(-EDGE_BYTES)];
      }
      if (newline < 0) break;
      yield finished();
      [pieces, bytes, from] = [[], 0, newline + 1];
    }
  }
  if (pieces.length > 0) yield finished();
}
