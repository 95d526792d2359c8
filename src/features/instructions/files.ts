import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

/** Far more than any window's share, so the rest would be cut anyway. */
const MAX_BYTES = 1_000_000;

export interface InstructionFile {
  path: string;
  /** Two names may lead to one file, which is then told once. */
  real: string;
  text: string;
}

/** A folder's AGENTS.md, or its CLAUDE.md when it has none. */
export function readInstructions(folder: string, boundary: Boundary, warn: (text: string) => void) {
  for (const name of ["AGENTS.md", "CLAUDE.md"]) {
    const path = join(folder, name);
    try {
      const real = realPath(path);
      if (isHidden(boundary, real)) {
        if (!isHidden(boundary, folder)) warn(`${path} was not read: it leads to a hidden path.`);
        continue;
      }
      const bytes = readStart(real);
      const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").trim();
      if (text.includes("\0")) throw new Error("it is not UTF-8 text. Save it as UTF-8");
      // Rules with a letter lost are worth more than no rules. A file that was cut may end within a character.
      if (bytes.length < MAX_BYTES && !isUtf8(bytes)) {
        warn(`${path} has characters that could not be read. Save it as UTF-8.`);
      }
      if (text) return { path, real, text } satisfies InstructionFile;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "ENOENT" && code !== "ENOTDIR") warn(`${path} was not read: ${messageOf(error)}.`);
    }
  }
  return undefined;
}

function readStart(path: string): Buffer {
  // Without O_NONBLOCK, a named pipe by this name would hang the run.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stat = fstatSync(fd);
    if (!stat.isFile()) throw new Error("it is not a regular file");
    const bytes = Buffer.alloc(Math.min(stat.size, MAX_BYTES));
    return bytes.subarray(0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
