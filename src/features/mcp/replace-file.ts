import { renameSync, rmSync, writeFileSync } from "node:fs";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";

/** Whole or not at all, so that a reader needs no lock. */
export function replaceFile(path: string, text: string, mode: number) {
  const draft = `${path}.${crypto.randomUUID()}`;
  try {
    writeFileSync(draft, text, { mode, flag: "wx", flush: true });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new XagentError("invalid_request", `Cannot write ${path} (${messageOf(error)}). Check its folder and disk.`);
  }
}
