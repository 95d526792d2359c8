/** Which paths a repository tracks, read from its index. Starting git would cost more, and could run its programs. */
import { join } from "node:path";
import { openReal } from "../../../lib/files/read.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import { configValues } from "../../../sandbox/git/workspace.ts";

const MAX_BYTES = 256_000_000;
const [HEADER_BYTES, STAT_BYTES, EXTENDED] = [12, 40, 0x4000];

/** Git sorts and matches paths by their bytes, and so does a string that has one character for each byte. */
export const asBytes = (path: string) => Buffer.from(path).toString("latin1");

/** Versions 2 to 4 of gitformat-index(5). A sparse one names a folder that is not checked out, ending in a slash. */
function readIndex(file: string, hashBytes: number): { paths: string[]; extensions: Buffer } {
  using opened = openReal(file);
  const index = opened.readAt(0, Math.min(Number(opened.stats.size), MAX_BYTES));
  const text = index.toString("latin1");
  const isCompact = index.readUInt32BE(4) === 4;
  const paths: string[] = [];
  let start = HEADER_BYTES;
  for (let left = index.readUInt32BE(8), path = ""; left > 0; left--) {
    let at = start + STAT_BYTES + hashBytes;
    at += index.readUInt16BE(at) & EXTENDED ? 4 : 2;
    let dropped = path.length;
    if (isCompact) {
      dropped = index.readUInt8(at) & 0x7f;
      while (index.readUInt8(at++) & 0x80) dropped = (dropped + 1) * 0x80 + (index.readUInt8(at) & 0x7f);
    }
    const end = text.indexOf("\0", at);
    if (end < 0) break;
    path = path.slice(0, path.length - dropped) + text.slice(at, end);
    paths.push(path);
    start = isCompact ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return { paths, extensions: index.subarray(start, -hashBytes) };
}

function extension(extensions: Buffer, name: string): Buffer | undefined {
  for (let at = 0; at < extensions.length; ) {
    const end = at + 8 + extensions.readUInt32BE(at + 4);
    if (extensions.toString("latin1", at, at + 4) === name) return extensions.subarray(at + 8, end);
    at = end;
  }
  return undefined;
}

/**
 * The paths whose bit is clear in an EWAH bitmap: a word says how long a run of equal words is, and how many follow.
 */
function without(paths: string[], bitmap: Buffer): string[] {
  const bits = new Uint8Array(paths.length);
  const end = bitmap.length > 0 ? 8 + 8 * bitmap.readUInt32BE(4) : 0;
  for (let at = 8, bit = 0, literals = 0; at < end && bit < bits.length; at += 8) {
    const word = bitmap.readBigUInt64BE(at);
    if (literals-- > 0) {
      for (let shift = 0n; shift < 64n; shift++) bits[bit++] = Number((word >> shift) & 1n);
    } else {
      const run = 64 * Number((word >> 1n) & 0xffff_ffffn);
      bits.fill(Number(word & 1n), bit, bit + run);
      bit += run;
      literals = Number(word >> 33n);
    }
  }
  return paths.filter((_, at) => !bits[at]);
}

function readPaths(git: Boundary["git"]): string[] {
  try {
    if (!git) return [];
    const hashBytes = configValues(join(git.commonDir, "config"), "objectformat").includes("sha256") ? 32 : 20;
    const { paths, extensions } = readIndex(join(git.dir, "index"), hashBytes);
    // A split index holds only what was added to a shared one, and which of that one's entries were deleted.
    const link = extension(extensions, "link");
    if (!link?.subarray(0, hashBytes).some(Boolean)) return paths;
    const shared = readIndex(join(git.dir, `sharedindex.${link.toString("hex", 0, hashBytes)}`), hashBytes);
    return [...paths, ...without(shared.paths, link.subarray(hashBytes))].sort();
  } catch {
    // There is none before the first `git add`. Without it, the ignore rules alone decide.
    return [];
  }
}

/** Tells whether a path, or anything under it, is tracked. The index is read when first asked. */
export function trackedPaths(git: Boundary["git"]): (path: string) => boolean {
  let paths: string[] | undefined;
  function firstFrom(wanted: string): string | undefined {
    paths ??= readPaths(git);
    let [low, high] = [0, paths.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((paths[middle] ?? "") < wanted) low = middle + 1;
      else high = middle;
    }
    return paths[low];
  }
  return (path) => {
    const bytes = asBytes(path);
    return firstFrom(bytes) === bytes || !!firstFrom(`${bytes}/`)?.startsWith(`${bytes}/`);
  };
}
