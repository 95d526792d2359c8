/** The manual's pages and their examples, for tests that must not depend on which page says what. */
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dir, "../..");

const find = (glob: string) => [...new Bun.Glob(glob).scanSync(ROOT)];
const read = (page: string) => ({ page, text: readFileSync(join(ROOT, page), "utf8") });

export const MANUAL = ["README.md", ...find("docs/**/*.md")].map(read);

/** The pages beside the code. Those inside a suite belong to its tasks. */
export const SOURCE_PAGES = find("src/**/README.md")
  .filter((page) => !/\/suites\/.*\//.test(page))
  .map(read);

/** The code blocks in these languages, also those that are indented in a list. */
export const examples = (...languages: string[]) =>
  MANUAL.flatMap(({ page, text }) =>
    [...text.matchAll(/^( *)```(\w*)\n(.*?)^\1```/gms)]
      .filter(([, , language = ""]) => languages.includes(language))
      .map(([, indent, , code = ""]) => ({ page, code: code.replace(new RegExp(`^${indent}`, "gm"), "") })),
  );
