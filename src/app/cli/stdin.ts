import { fstatSync } from "node:fs";
import { MAX_ATTACHMENT_BYTES } from "../../protocol/content.ts";
import { usageError } from "./command.ts";

/** False for a terminal and for /dev/null. */
export function stdinIsPiped(): boolean {
  try {
    return !fstatSync(0).isCharacterDevice();
  } catch {
    return false;
  }
}

/** All of stdin, or undefined if its first byte does not come within `patienceMs`. */
export async function readStdin(patienceMs?: number): Promise<Buffer | undefined> {
  if (fstatSync(0).isDirectory())
    throw usageError("stdin is a folder. Redirect a file, or name the folder in the prompt.");
  const reader = Bun.stdin.stream().getReader();
  const first = reader.read();
  if (patienceMs !== undefined && !(await Promise.race([first, Bun.sleep(patienceMs)]))) return undefined;

  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for (let next = await first; !next.done; next = await reader.read()) {
    bytes += next.value.length;
    if (bytes > MAX_ATTACHMENT_BYTES) {
      throw usageError("stdin holds more than 32 MB. Save it to a file, and name the file in the prompt.");
    }
    chunks.push(next.value);
  }
  return Buffer.concat(chunks);
}
