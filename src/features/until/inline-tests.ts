/** Finds the tests inside source files: Rust's, Zig's, Vitest's and doctests. Each file is read in linear time. */

import { extname, join } from "node:path";
import * as z from "zod";
import { textOrEmpty } from "../../lib/files/read.ts";
import { pacer } from "../../lib/wait.ts";
import { type FileStates, installFolderOf, isBuilt, isTestFile } from "./workspace.ts";

/** A digest of each test, by its file's path from the root. */
export const InlineTests = z.array(z.tuple([z.string(), z.array(z.string())]));
type InlineTests = z.infer<typeof InlineTests>;

// A comment or a string that is never closed still matches, so that no text is searched twice.
// A comment follows a space or a bracket, unlike the `/*` of a glob or a regular expression.
const COMMENT = /\/\/.*|(?<=^|[\s({;,])\/\*[\s\S]*?(?:\*\/|$)/;
const commentsAnd = (strings: RegExp) => new RegExp(`(${COMMENT.source})|${strings.source}`, "g");
const RUST_TEXT = commentsAnd(/\b[bc]?r(?<fence>#*)"[\s\S]*?(?:"\k<fence>|$)|"(?:\\[\s\S]|[^"\\])*"?|'(?:\\.|[^'\\])'/);
const ZIG_TEXT = commentsAnd(/\\\\.*|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\])'/);
// A quote in a regular expression or in JSX starts no string, so strings end with their line.
const SCRIPT_TEXT = commentsAnd(/\\.|(?<quote>["'`])(?:\\.|(?!\k<quote>)[^\\\n])*\k<quote>?/);

/** Other attributes, such as `#[ignore]`, are part of the test. */
const RUST_ATTRIBUTES = /(?:#\[[^#\]]*\]\s*)+/g;
const RUST_TEST = /#\[(?:(?:\w+::)?(?:rs)?test(?:_case)?|cfg\((?:all\()?test)\b/;
const RUST_DOCTEST = /^[ \t]*\/\/[/!] *```.*(?:\r?\n[ \t]*\/\/[/!].*)*?\r?\n[ \t]*\/\/[/!] *```/gm;
/** Rustdoc runs a block with no language, or with one of these words. */
const RUNS_AS_RUST = /``` *(?:\s*$|rust|should_panic|no_run|compile_fail|edition)/;
/** From a prompt that starts a line or a docstring, to an empty line or the docstring's end. */
const PROMPT_DOCTEST = /(?:^[ \t]*|"""|''')(?:>>>|iex>) [\s\S]*?(?=\n[ \t\r]*\n|(?:"""|''')[ \t]*$|(?![\s\S]))/gm;

const SCRIPT = /\.[cm]?[jt]sx?$/;
const VITEST_CONFIG = /(^|\/)vite(st)?\.(config|workspace)\.\w+$/;

const rustTests = (text: string) => [
  ...(text.match(RUST_DOCTEST) ?? []).filter((block) => RUNS_AS_RUST.test(block.split("\n", 1).join())),
  ...blocks(text, RUST_TEXT, RUST_ATTRIBUTES, (attributes) => RUST_TEST.test(attributes)),
];
const zigTests = (text: string) => blocks(text, ZIG_TEXT, /^[ \t]*test\s+(?=[\w@{])/gm);
const doctests = (text: string) => text.match(PROMPT_DOCTEST) ?? [];
const vitestTests = (text: string) =>
  text.includes("import.meta.vitest") ? blocks(text, SCRIPT_TEXT, /\bif ?\(import\.meta\.vitest\b/g) : [];

const FINDERS: Record<string, (text: string) => string[]> = {
  ".rs": rustTests,
  ".zig": zigTests,
  ".py": doctests,
  ".ex": doctests,
};

/** The text of each test that `starts` finds. Comments are dropped, so a test that is commented out counts as removed. */
function blocks(text: string, commentsAndStrings: RegExp, starts: RegExp, isTest = (_start: string) => true) {
  // A string's digest stands for it, so that the brackets in it are not counted.
  const code = text.replace(commentsAndStrings, (all, comment?: string) => (comment ? "" : `${Bun.hash(all)}`));
  const found: string[] = [];
  let end = 0;
  for (const { 0: start, index } of code.matchAll(starts)) {
    if (index < end || !isTest(start)) continue;
    end = endOfItem(code, index + start.length);
    found.push(code.slice(index, end));
  }
  return found;
}

function endOfItem(code: string, from: number): number {
  for (let at = from, depth = 0; at < code.length; at++) {
    const char = code.charAt(at);
    if ("([{".includes(char)) depth++;
    // The scan can begin inside brackets: the match for `#[case([1])]` ends at its first `]`.
    if (")]}".includes(char)) depth = Math.max(0, depth - 1);
    if (depth === 0 && "};".includes(char)) return at + 1;
  }
  return code.length;
}

function digestsIn(root: string, path: string): string[] {
  const find = SCRIPT.test(path) ? vitestTests : FINDERS[extname(path)];
  const tests = find?.(textOrEmpty(join(root, path))) ?? [];
  return tests.map((test) => Bun.SHA256.hash(test.replace(/\s+/g, " ").trim(), "base64url").slice(0, 16));
}

export async function readInlineTests(root: string, files: FileStates, signal: AbortSignal): Promise<InlineTests> {
  const pace = pacer(signal);
  // Vitest runs tests in source files only if its configuration says so. Other projects' scripts need not be read.
  const hasVitest = files.keys().some((path) => VITEST_CONFIG.test(path));
  const found: InlineTests = [];
  for (const path of files.keys()) {
    const mayHaveTests = SCRIPT.test(path) ? hasVitest : extname(path) in FINDERS;
    if (!mayHaveTests || isTestFile(path) || isBuilt(path) || installFolderOf(path)) continue;
    await pace();
    const digests = digestsIn(root, path);
    if (digests.length > 0) found.push([path, digests]);
  }
  return found;
}

/** The files in which a test from `before` has been changed or removed. */
export async function withChangedTests(root: string, before: InlineTests, signal: AbortSignal): Promise<string[]> {
  const pace = pacer(signal);
  const changed: string[] = [];
  for (const [path, digests] of before) {
    await pace();
    if (!new Set(digests).isSubsetOf(new Set(digestsIn(root, path)))) changed.push(path);
  }
  return changed;
}
