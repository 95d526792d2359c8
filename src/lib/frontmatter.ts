/**
 * Markdown with frontmatter, as people write it, which is often not YAML. The block is cut into fields first and each
 * is read alone, so a description with a stray colon costs nothing else, and a repeated key keeps both its values.
 */
import { tryOr } from "./errors.ts";

const MAX_FRONTMATTER_CHARS = 64_000;

export interface Field {
  key: string;
  line: number;
  /** What follows the colon, as written. */
  source: string;
  /** Text for anything unquoted, null if empty, and undefined for a list, map or quotation that is not YAML. */
  value: unknown;
}

/** Says which keys the caller reads. Such a key is found however it is indented, and ends any prose before it. */
type IsKnown = (key: string) => boolean;

interface Line {
  text: string;
  number: number;
}
type Chunk = { key: string; line: number; head: string; rest: Line[] };

/** `allowed-tools`, `allowedTools` and `Allowed Tools` are one key. */
export const foldKey = (key: string) => key.toLowerCase().replace(/[^a-z0-9]/g, "");

/** Empty if the field is missing, or is not text. */
export function textField(fields: Field[], foldedKey: string): string {
  const value = fields.find(({ key }) => foldKey(key) === foldedKey)?.value;
  return typeof value === "string" ? value.trim() : "";
}

export const isFence = (line: string) => /^-{3,}$/.test(line.trimEnd());
const isProse = (key: string) => foldKey(key) === "description";
const isBlankOrComment = (text: string) => /^\s*(#|$)/.test(text);
const isNested = (text: string) => /^(\s|-(\s|$))/.test(text);

export function splitKey(text: string): { key: string; head: string } | undefined {
  const [, key, head = ""] = /^([\w:-]{1,60}(?=:\s|:$)|[^#:=：]{1,60})[:=：](.*)$/s.exec(text.trim()) ?? [];
  return key === undefined ? undefined : { key: key.trim(), head: head.trim() };
}

/** Throws, in words for the file's author, when the frontmatter is missing or cannot be cut into fields. */
export function readFrontmatter(text: string, isKnown: IsKnown): { fields: Field[]; body: string } {
  const lines = text.split(/\r\n?|\n/);
  // A BOM counts as white space.
  const start = lines.findIndex((line) => line.trim() !== "");
  const opening = lines[start] ?? "";
  if (!isFence(opening.trim())) throw new Error("It has no frontmatter. Start it with ---, a description and ---.");
  const margin = new RegExp(`^\\s{0,${opening.search(/\S/)}}`);
  const end = lines.findIndex((line, at) => at > start && isFence(line.replace(margin, "")));
  if (end < 0) throw new Error("Its frontmatter is not closed. Put a line of --- after the last key.");

  const block = lines.slice(start + 1, end);
  if (block.join("\n").length > MAX_FRONTMATTER_CHARS) {
    throw new Error(`Its frontmatter is over ${MAX_FRONTMATTER_CHARS} characters. Move the long text below it.`);
  }
  const numbered = dedent(block).map((line, at) => ({ text: line, number: start + at + 2 }));
  const fields = cut(numbered, isKnown)
    .flatMap((chunk) => freeIndentedKeys(chunk, isKnown))
    .map((chunk) => toField(chunk, isKnown));
  const body = lines.slice(end + 1).join("\n");
  return { fields, body: body.trim() };
}

/** YAML indents only with spaces. Editors and web pages also give tabs and no-break spaces. */
function dedent(block: string[]): string[] {
  const lines = block.map((line) => line.trimEnd().replace(/^\s+/, (indent) => indent.replace(/\s/g, " ")));
  const first = lines.find((line) => !isBlankOrComment(line)) ?? "";
  const margin = new RegExp(`^ {0,${Math.max(0, first.search(/\S/))}}`);
  return lines.map((line) => line.replace(margin, ""));
}

function cut(lines: Line[], isKnown: IsKnown): Chunk[] {
  const chunks: Chunk[] = [];
  let isInLooseProse = false;
  for (const line of lines) {
    const { text, number } = line;
    const current = chunks.at(-1);
    if (text.startsWith("#") || (!current && isBlankOrComment(text))) continue;
    if (current && (text === "" || isNested(text))) {
      current.rest.push(line);
      continue;
    }
    const pair = splitKey(text);
    // A description's examples run on at the margin: "Context: …", "user: …", "assistant: …".
    const goesOn: boolean =
      isInLooseProse || (isProse(current?.key ?? "") && !/^(?!user:|assistant:)[a-z]\S*:/.test(text));
    const [word = ""] = text.split(/\s/, 1);
    if (pair && (isKnown(pair.key) || (!goesOn && /^["']?[\w$][\w .:-]*["']?$/.test(pair.key)))) {
      chunks.push({ ...pair, line: number, rest: [] });
      isInLooseProse = false;
    } else if (current && !(/^[a-z]/.test(word) && isKnown(word))) {
      current.rest.push(line);
      isInLooseProse = goesOn;
    } else throw notAField(number);
  }
  return chunks;
}

const notAField = (line: number) =>
  new Error(`Line ${line} is not "key: value". Add its colon, indent it, or close the frontmatter above it with ---.`);

/** Where YAML does not explain an indented key as part of the value above, it is a key with a stray space. */
function freeIndentedKeys(chunk: Chunk, isKnown: IsKnown): Chunk[] {
  if (chunk.rest.length === 0 || parseYaml(chunk) !== undefined) return [chunk];
  const chunks: Chunk[] = [{ ...chunk, rest: [] }];
  for (const line of chunk.rest) {
    const pair = splitKey(line.text);
    if (pair && isKnown(pair.key)) chunks.push({ ...pair, line: line.number, rest: [] });
    else chunks.at(-1)?.rest.push(line);
  }
  return chunks;
}

function toField(chunk: Chunk, isKnown: IsKnown): Field {
  const { key, line, head, rest } = chunk;
  const lines = [head, ...rest.map(({ text }) => text)];
  const field = { key, line, source: lines.join("\n") };
  if (isProse(key)) return { ...field, value: prose(chunk, lines) };

  const stray = rest.find(({ text }) => text !== "" && !isNested(text));
  if (stray && isKnown(key) && !/^[[{"']/.test(head)) throw notAField(stray.number);
  const bare = lines.map((text) => text.replace(/(^|\s)#.*/s, "").trim()).filter(Boolean);
  const isYaml = /^["'[{|>]/.test(bare[0] ?? "") || (isBlankOrComment(head) && /^-|:/.test(bare[0] ?? ""));
  return { ...field, value: isYaml ? parseYaml(chunk) : bare.join(" ") || null };
}

/** Unquoted prose is taken whole: YAML would end it at a " #" and reject it at a ": ". */
function prose(chunk: Chunk, lines: string[]): string | null {
  const written = lines
    .map((line) => line.trim())
    .join("\n")
    .trim();
  const parsed = /^["'|>]/.test(written) ? parseYaml(chunk) : undefined;
  if (typeof parsed === "string") return parsed.trim() || null;
  return written.replace(/^[|>][+-]?\n/, "").replace(/^(["'])(.*)\1$/s, "$2") || null;
}

function parseYaml({ head, rest }: Chunk): unknown {
  const source = [`value: ${head}`, ...rest.map(({ text }) => ` ${text}`)].join("\n");
  // With aliases, a few lines can stand for gigabytes.
  if (!/^["'|>]/.test(head) && /[\s[{,:]&[^\s&]/.test(source) && /[\s[{,:]\*\S/.test(source)) return undefined;
  return tryOr(() => (Bun.YAML.parse(source) as { value: unknown }).value, undefined);
}
