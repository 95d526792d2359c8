import { mkdirSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { type VariantFiles, validateVariant } from "../variants/index.ts";

/** No file tool removes a file, so an improver empties it instead. */
function removeEmptied(top: string, before: VariantFiles, folder = "") {
  for (const entry of readdirSync(join(top, folder), { withFileTypes: true })) {
    const name = join(folder, entry.name);
    const path = join(top, name);
    if (entry.isDirectory()) {
      removeEmptied(top, before, name);
      if (readdirSync(path).length === 0) rmdirSync(path);
    } else if (statSync(path).size === 0 && before.get(name)?.bytes.length !== 0) {
      rmSync(path);
    }
  }
}

/** Tidies the folder that an improver edited, and gives every reason why it is not a variant. */
export function problemsOf(folder: string, before: VariantFiles): string[] {
  try {
    // A patch that deletes the last file may take the folder with it.
    mkdirSync(folder, { recursive: true });
    removeEmptied(folder, before);
    return validateVariant(folder).problems;
  } catch (error) {
    return [messageOf(error)];
  }
}
