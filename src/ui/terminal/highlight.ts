import * as languages from "@speed-highlight/core/languages";
import { type ShjLanguageData, type ShjToken, tokenizeWith } from "@speed-highlight/core/tokenize";
import { type Style, theme } from "./theme.ts";

/** The grammars are regular expressions, some of which take quadratic time. Code with a longer line is left plain. */
const MAX_LINE_CHARS = 400;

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

const STYLES: Partial<Record<ShjToken, Style>> = {
  kwd: theme.purple,
  str: theme.green,
  esc: theme.cyan,
  num: theme.orange,
  bool: theme.orange,
  func: theme.blue,
  section: theme.blue,
  var: theme.cyan,
  type: theme.cyan,
  class: theme.yellow,
  cmnt: theme.muted,
  insert: theme.green,
  deleted: theme.red,
  err: theme.red,
};

/** `language` is a fence's word or a file's extension. No style runs on past a line's end. */
export function highlight(code: string, language: string): string {
  const grammar = GRAMMARS.get(language.toLowerCase());
  if (!grammar || code.split("\n").some(({ length }) => length > MAX_LINE_CHARS)) return code;
  let styled = "";
  const add = (text: string, token?: ShjToken) => {
    styled += (token && STYLES[token]?.(text)) ?? text;
  };
  tokenizeWith(code, grammar, add, { languages });
  return styled;
}
