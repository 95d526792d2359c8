/** A version's files on disk. Its name is their hash, so a change to them is always noticed. */
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makePrivateFolder } from "../../lib/home.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { VariantPin } from "../../protocol/run-config.ts";
import { type VariantFiles, variantFolder } from "./parts.ts";
import { readVariantFolder } from "./read.ts";

export function digestOf(files: VariantFiles): string {
  const listing = [...files].map(([path, { bytes, executable }]) => [path, executable, Bun.SHA256.hash(bytes, "hex")]);
  return Bun.SHA256.hash(JSON.stringify(listing), "hex");
}

export const versionOf = (files: VariantFiles) => digestOf(files).slice(0, 16);

export function writeVariantFiles(folder: string, files: VariantFiles, modeMask = 0o777) {
  mkdirSync(folder, { recursive: true });
  for (const [path, { bytes, executable }] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { flag: "wx", mode: (executable ? 0o777 : 0o666) & modeMask });
  }
}

export function intactFiles(home: string, pin: VariantPin): VariantFiles | undefined {
  const folder = variantFolder(home, pin);
  if (!existsSync(folder)) return undefined;
  const { files, problems } = readVariantFolder(folder);
  return problems.length === 0 && versionOf(files) === pin.version ? files : undefined;
}

export function versionFiles(home: string, pin: VariantPin): VariantFiles {
  const files = intactFiles(home, pin);
  if (files) return files;
  throw new XagentError(
    "invalid_config",
    `The files of ${pin.scope}@${pin.version}, in ${variantFolder(home, pin)}, were changed or removed. Commit that folder as a new version, or the original one to mend this.`,
  );
}

/** Call it under the store's write lock. The folder appears whole or not at all. */
export function keepVersionFiles(home: string, pin: VariantPin, files: VariantFiles) {
  if (intactFiles(home, pin)) return;
  const folder = variantFolder(home, pin);
  const draft = mkdtempSync(join(makePrivateFolder(dirname(folder)), ".draft-"));
  try {
    writeVariantFiles(draft, files, 0o555);
    // What somebody changed by hand is theirs, so it is moved aside.
    if (existsSync(folder)) renameSync(folder, `${folder}.changed-${Date.now()}`);
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
