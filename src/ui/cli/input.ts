/** What a subcommand reads from the user: stdin, and a confirmation. */
import { fstatSync } from "node:fs";
import { MAX_ATTACHMENT_BYTES } from "../../protocol/content.ts";
import { usageError } from "./subcommand.ts";

/** False for a terminal and for /dev/null. */
export function stdinIsPiped(): boolean {
  try {
    return !fstatSync(0).isCharacterDevice();
  } catch {
    return false;
  }
}

/** All of stdin, or undefined if its first byte does not come within `timeoutMs`. */
export async function readStdin(timeoutMs?: number): Promise<Buffer | undefined> {
  if (fstatSync(0).isDirectory())
    throw usageError("stdin is a folder. Redirect a file, or name the folder in the prompt.");
  const reader = Bun.stdin.stream().getReader();
  const first = reader.read();
  if (timeoutMs !== undefined && !(await Promise.race([first, Bun.sleep(timeoutMs)]))) return undefined;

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

export async function confirmed(message: string, { yes }: { yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw usageError("There is no terminal to confirm in, so nothing was done. Add --yes to go ahead.");
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message, initialValue: false, output: process.stderr })) === true;
}
