/** The variants that a person adopted, with their lessons, for later improvers to read. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { VariantPin } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { intactFiles, writeVariantFiles } from "../variants/index.ts";

const MAX_SHOWN = 20;

export const addToLibrary = ({ store }: Services, { scope, version }: VariantPin, lessons: string) =>
  void store.sql.run("INSERT OR REPLACE INTO library VALUES (?, ?, ?)", scope, version, lessons);

/** The scope's own come first, then the latest of any other. Gives a sentence that says what is there. */
export function writeLibrary(workspace: string, { store, home }: Services, scope: string): string {
  const entries = store.sql.all<VariantPin & { lessons: string }>(
    "SELECT * FROM library ORDER BY scope = ? DESC, rowid DESC LIMIT ?",
    scope,
    MAX_SHOWN,
  );
  const names = entries.map((entry) => {
    const name = `${entry.scope}@${entry.version}`;
    const folder = join(workspace, "library", name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "lessons.md"), `${entry.lessons}\n`);
    writeVariantFiles(join(folder, "variant"), intactFiles(home.dir, entry) ?? new Map());
    return name;
  });
  return names.length > 0 ? `In library/: ${names.join(", ")}.` : "The library is empty so far.";
}
