/** A response's body, bounded both as it arrives and as it unpacks. Bun's own decompression takes no limit. */

import { promisify } from "node:util";
import { brotliDecompress, gunzip } from "node:zlib";
import { readAtMost } from "../../lib/network.ts";

const MAX_BYTES = 5_000_000;

const UNPACKERS = new Map([
  ["gzip", promisify(gunzip)],
  ["br", promisify(brotliDecompress)],
]);
export const ACCEPT_ENCODING = [...UNPACKERS.keys()].join(", ");

const tooLarge = () => new Error(`The response is larger than ${MAX_BYTES / 1e6} MB. Look for a smaller page.`);

export async function readBody(response: Response): Promise<Buffer> {
  const bytes = await readAtMost(response.body, MAX_BYTES).catch(() => {
    throw new Error("The connection broke before the whole response had come. Try again.");
  });
  if (!bytes) throw tooLarge();
  const encoding = response.headers.get("content-encoding")?.toLowerCase() || "identity";
  if (encoding === "identity" || bytes.length === 0) return bytes;
  const unpack = UNPACKERS.get(encoding);
  if (!unpack) throw new Error("The response is compressed in a way that was not asked for. Try another source.");
  return unpack(bytes, { maxOutputLength: MAX_BYTES }).catch((error) => {
    throw error instanceof RangeError ? tooLarge() : new Error(`The response is not valid ${encoding}. Try again.`);
  });
}
