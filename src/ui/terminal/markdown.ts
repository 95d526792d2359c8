/**
 * Markdown as lines of a given width. While text streams in, only the part that changed is laid out again. pi-tui's own
 * component is not used: it colours a growing block of code anew in each frame, and its parser takes seconds over a few
 * thousand `*` or `>`.
 */

import { highlight } from "./highlight.ts";
import { beside, clean, pad, wrapBeside } from "./lines.ts";
import { theme } from "./theme.ts";
import { visibleWidth, wrapTextWithAnsi } from "./tui.ts";

const BLOCK = /^(h\d|p|blockquote|[uo]l|pre|hr|table)$/;
/** Long code is coloured in pieces of about this many lines. */
const PIECE_LINES = 60;

const isBlock = (node: MarkdownNode | undefined): node is MarkdownElement =>
  typeof node === "object" && BLOCK.test(node.type);
const isList = (node: MarkdownNode | undefined) => typeof node === "object" && node.type.endsWith("l");

export class Markdown {
  #kept = new Map<string, string[]>();
  #used = new Map<string, string[]>();

  lines(text: string, width: number): string[] {
    [this.#kept, this.#used] = [this.#used, new Map()];
    return this.#blocks(parse(text), width, true);
  }

  #keep(key: string, draw: () => string[]): string[] {
    return this.#used.getOrInsertComputed(key, () => this.#kept.get(key) ?? draw());
  }

  /** A tight list's item holds its text with no paragraph around it. */
  #blocks(nodes: MarkdownNode[], width: number, isLoose: boolean): string[] {
    const groups: (MarkdownElement | MarkdownNode[])[] = [];
    for (const node of nodes) {
      const last = groups.at(-1);
      if (isBlock(node)) groups.push(node);
      else if (Array.isArray(last)) last.push(node);
      else groups.push([node]);
    }
    return groups.flatMap((group, index) => {
      const lines = Array.isArray(group) ? this.#prose(inline(group), width) : this.#block(group, width);
      return isLoose && index > 0 ? ["", ...lines] : lines;
    });
  }

  #prose(text: string, width: number) {
    return this.#keep(`${width} ${text}`, () => wrapBeside("", text, width));
  }

  #block(element: MarkdownElement, width: number): string[] {
    const children = childrenOf(element);
    switch (element.type) {
      case "p":
        return this.#prose(inline(children), width);
      case "h1":
      case "h2":
        return this.#prose(theme.bold(theme.blue(inline(children))), width);
      case "blockquote":
        return this.#blocks(children, width - 2, true).map((line) => `${theme.faint("│")} ${theme.muted(line)}`);
      case "ul":
      case "ol":
        return this.#list(element, width);
      case "pre":
        return this.#code(inline(children).replace(/\n$/, ""), clean(element.props.language ?? ""), width);
      case "hr":
        return [theme.faint("─".repeat(Math.max(1, width)))];
      case "table":
        return this.#keep(`table ${width} ${JSON.stringify(element)}`, () => tableLines(element, width));
      default:
        return this.#prose(theme.bold(inline(children)), width);
    }
  }

  #list({ type, props: { start = 1, children: items = [] } }: MarkdownElement, width: number): string[] {
    const digits = String(start + items.length - 1).length;
    return items.flatMap((item, index) => {
      const checked = typeof item === "object" ? item.props.checked : undefined;
      const bullet = type === "ol" ? `${String(start + index).padStart(digits)}.` : "•";
      const mark = checked === undefined ? theme.muted(bullet) : checked ? theme.green("✓") : theme.muted("○");
      const parts = childrenOf(item);
      const isLoose = isBlock(parts[0]) && !isList(parts[0]);
      const lines = beside(`${mark} `, this.#blocks(parts, width - Bun.stringWidth(mark) - 1, isLoose));
      return isLoose && index > 0 ? ["", ...lines] : lines;
    });
  }

  /** On a background of its own, with no frame, so that what is selected is only the code. */
  #code(code: string, language: string, width: number): string[] {
    const row = (line: string) => {
      const indent = " ".repeat(Math.min(line.length - line.trimStart().length, width >> 1));
      return wrapBeside(` ${indent}`, line.slice(indent.length), width - 1).map((part) => theme.code(pad(part, width)));
    };
    return pieces(code).flatMap((piece) =>
      this.#keep(`code ${width} ${language}\n${piece}`, () => highlight(piece, language).split("\n").flatMap(row)),
    );
  }
}

/** Cut after a blank line where there is one, since a string or a comment seldom spans that. */
function pieces(code: string): string[] {
  const all: string[][] = [[]];
  for (const line of code.split("\n")) {
    const piece = all.at(-1) ?? [];
    const isFull = piece.length >= (piece.at(-1) === "" ? PIECE_LINES : 2 * PIECE_LINES);
    if (isFull) all.push([line]);
    else piece.push(line);
  }
  return all.map((piece) => piece.join("\n"));
}

// Markdown as a tree. Bun's parser gives one in the shape of React's elements.

type MarkdownNode = string | MarkdownElement;

interface MarkdownElement {
  type: string;
  props: {
    children?: MarkdownNode[];
    href?: string;
    src?: string;
    alt?: string;
    language?: string;
    start?: number;
    checked?: boolean;
    align?: "left" | "center" | "right";
  };
}

/** Real text has a few levels. Past this many, it is shown as written. */
const MAX_DEPTH = 24;

const childrenOf = (node: MarkdownNode | undefined): MarkdownNode[] =>
  (typeof node === "object" && node.props.children) || [];

const isTooDeep = (node: MarkdownNode, depth: number): boolean =>
  depth > MAX_DEPTH || childrenOf(node).some((child) => isTooDeep(child, depth + 1));

function parse(text: string): MarkdownNode[] {
  const root = Bun.markdown.react(text, undefined, { noHtmlBlocks: true, noHtmlSpans: true }) as MarkdownElement;
  if (isTooDeep(root, 0)) return [text];
  const names = new Set(text.match(/\b__\w{1,40}__\b/g));
  return names.size > 0 ? keepNames(childrenOf(root), names) : childrenOf(root);
}

/** Markdown reads `__init__` as a bold "init". In talk about code it is a name, and needs its underscores. */
const keepNames = (nodes: MarkdownNode[], names: Set<string>): MarkdownNode[] =>
  nodes.map((node) => {
    if (typeof node === "string") return node;
    const name = node.type === "strong" ? `__${childrenOf(node).join("")}__` : "";
    return names.has(name) ? name : { ...node, props: { ...node.props, children: keepNames(childrenOf(node), names) } };
  });

/** Text is cleaned here, after parsing, because an entity such as `&#27;` is decoded to the character. */
const inline = (nodes: MarkdownNode[]): string =>
  nodes.map((node) => (typeof node === "string" ? clean(node) : span(node))).join("");

function span({ type, props: { children = [], href = "", src = "", alt = "" } }: MarkdownElement): string {
  const text = inline(children);
  switch (type) {
    case "strong":
      return theme.bold(text);
    case "em":
      return theme.italic(text);
    case "del":
      return theme.strikethrough(text);
    case "code":
      return theme.cyan(text);
    case "br":
      return "\n";
    case "a":
      return link(text, clean(href));
    case "img":
      return link(`Image: ${clean(alt)}`, clean(src));
    default:
      return text;
  }
}

/** Where a link leads is always written out. */
const link = (text: string, address: string) =>
  theme.blue(text) + (Bun.stripANSI(text) === address ? "" : theme.muted(` (${address})`));

const GAP = "   ";
const MIN_COLUMN = 10;

/** Columns under a rule. Where they cannot fit, each row becomes a list of names and values. */
function tableLines(table: MarkdownElement, width: number): string[] {
  const rows = childrenOf(table).flatMap(childrenOf).map(childrenOf);
  const [head = [], ...body] = rows.map((row) => row.map((cell) => inline(childrenOf(cell))));
  const wanted = head.map((title, column) =>
    body.reduce((most, row) => Math.max(most, visibleWidth(row[column] ?? "")), Math.max(1, visibleWidth(title))),
  );
  const widths = share(wanted, width - GAP.length * (head.length - 1));
  if (!widths) {
    const facts = (row: string[]) => row.map((cell, column) => `${theme.muted(`${head[column]}:`)} ${cell}`);
    if (body.length === 0) return wrapBeside("", head.join(", "), width);
    return body.flatMap((row) => ["", ...wrapBeside("", facts(row).join("\n"), width)]).slice(1);
  }

  const rowLines = (row: string[]) => {
    const cells = widths.map((room, column) => wrapTextWithAnsi(row[column] ?? "", room));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      // A wrapped cell leaves its style on.
      widths.map((room, column) => aligned(`${cells[column]?.[line] ?? ""}\x1b[0m`, room, rows[0]?.[column])).join(GAP),
    );
  };
  const drawn = body.map(rowLines);
  const needsGaps = drawn.some((lines) => lines.length > 1);
  return [
    ...rowLines(head.map((title) => theme.bold(title))),
    theme.faint(widths.map((room) => "─".repeat(room)).join(GAP)),
    ...drawn.flatMap((lines, index) => (needsGaps && index > 0 ? ["", ...lines] : lines)),
  ];
}

/** Narrow columns get all that they want, and the wide ones share the rest. */
function share(wanted: number[], room: number): number[] | undefined {
  for (let most = Math.max(room, MIN_COLUMN); most >= MIN_COLUMN; most--) {
    const widths = wanted.map((width) => Math.min(width, most));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
  return undefined;
}

function aligned(text: string, room: number, heading: MarkdownNode | undefined): string {
  const spare = Math.max(0, room - visibleWidth(text));
  const align = typeof heading === "object" ? heading.props.align : undefined;
  const before = { left: 0, center: spare >> 1, right: spare }[align ?? "left"];
  return " ".repeat(before) + text + " ".repeat(spare - before);
}
