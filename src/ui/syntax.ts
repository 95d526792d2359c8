/** Splits code into the pieces that get a colour. This file also runs in a browser. */
import * as languages from "@speed-highlight/core/languages";
import { type ShjLanguageData, type ShjToken, tokenizeWith } from "@speed-highlight/core/tokenize";

/** The grammars are regular expressions, some of which take quadratic time. Code with a longer line is left plain. */
export const MAX_LINE_CHARS = 400;

const OTHER_NAMES = {
  bash: "sh shell zsh console",
  c: "h cpp cc hpp c++ cs csharp",
  docker: "dockerfile",
  html: "vue svelte",
  java: "kotlin kt scala",
  js: "javascript jsx mjs cjs",
  json: "jsonc jsonl",
  make: "makefile",
  md: "markdown",
  pl: "perl",
  py: "python",
  rs: "rust",
  ts: "typescript tsx mts",
  xml: "svg",
  yaml: "yml",
  diff: "patch",
  go: "golang",
} satisfies Partial<Record<keyof typeof languages, string>>;

const GRAMMARS = new Map<string, ShjLanguageData>(Object.entries(languages));
for (const [name, others] of Object.entries(OTHER_NAMES)) {
  for (const other of others.split(" ")) GRAMMARS.set(other, GRAMMARS.get(name) ?? []);
}

export interface CodePiece {
  text: string;
  token?: ShjToken | undefined;
}

/** A file's extension, or its whole name if it has none, such as `Makefile`. */
export const languageOf = (path: string) => path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf(".")) + 1);

/** `language` is a fence's word or a file's extension. Joined, the pieces are the code again. */
export function tokenize(code: string, language: string): CodePiece[] {
  const grammar = GRAMMARS.get(language.toLowerCase());
  if (!grammar || code.split("\n").some(({ length }) => length > MAX_LINE_CHARS)) return [{ text: code }];
  const pieces: CodePiece[] = [];
  tokenizeWith(code, grammar, (text, token) => text && pieces.push({ text, token }), { languages });
  return pieces;
}
