/** The manual's pages and their examples, for tests that must not depend on which page says what. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dir, "../..");

export const MANUAL = ["README.md", ...new Bun.Glob("docs/**/*.md").scanSync(ROOT)].map((page) => ({
  page,
  text: readFileSync(join(ROOT, page), "utf8"),
}));

/** The code blocks in these languages, also those that are indented in a list. */
export const examples = (...languages: string[]) =>
  MANUAL.flatMap(({ page, text }) =>
    [...text.matchAll(/^( *)```(\w*)\n(.*?)^\1```/gms)]
      .filter(([, , language = ""]) => languages.includes(language))
      .map(([, indent, , code = ""]) => ({ page, code: code.replace(new RegExp(`^${indent}`, "gm"), "") })),
  );
