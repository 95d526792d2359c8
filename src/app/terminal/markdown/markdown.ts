/**
 * Markdown as lines of a given width. While text streams in, only the part that changed is laid out again. pi-tui's own
 * component is not used: it colours a growing block of code anew in each frame, and its parser takes seconds over a few
 * thousand `*` or `>`.
 */
import { beside, clean, hang, pad } from "../lines.ts";
import { theme } from "../theme.ts";
import { highlight } from "./highlight.ts";
import { tableLines } from "./table.ts";
import { childrenOf, type Element, inline, type Node, parse } from "./tree.ts";

const BLOCK = /^(h\d|p|blockquote|[uo]l|pre|hr|table)$/;
/** Long code is coloured in pieces of about this many lines. */
const PIECE_LINES = 60;

const isBlock = (node: Node | undefined): node is Element => typeof node === "object" && BLOCK.test(node.type);
const isList = (node: Node | undefined) => typeof node === "object" && node.type.endsWith("l");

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
  #blocks(nodes: Node[], width: number, isAiry: boolean): string[] {
    const groups: (Element | Node[])[] = [];
    for (const node of nodes) {
      const last = groups.at(-1);
      if (isBlock(node)) groups.push(node);
      else if (Array.isArray(last)) last.push(node);
      else groups.push([node]);
    }
    return groups.flatMap((group, index) => {
      const lines = Array.isArray(group) ? this.#prose(inline(group), width) : this.#block(group, width);
      return isAiry && index > 0 ? ["", ...lines] : lines;
    });
  }

  #prose(text: string, width: number) {
    return this.#keep(`${width} ${text}`, () => hang("", text, width));
  }

  #block(element: Element, width: number): string[] {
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

  #list({ type, props: { start = 1, children: items = [] } }: Element, width: number): string[] {
    const digits = String(start + items.length - 1).length;
    return items.flatMap((item, index) => {
      const checked = typeof item === "object" ? item.props.checked : undefined;
      const bullet = type === "ol" ? `${String(start + index).padStart(digits)}.` : "•";
      const mark = checked === undefined ? theme.muted(bullet) : checked ? theme.green("✓") : theme.muted("○");
      const parts = childrenOf(item);
      const isAiry = isBlock(parts[0]) && !isList(parts[0]);
      const lines = beside(`${mark} `, this.#blocks(parts, width - Bun.stringWidth(mark) - 1, isAiry));
      return isAiry && index > 0 ? ["", ...lines] : lines;
    });
  }

  /** On a ground of its own, with no frame, so that what is selected is only the code. */
  #code(code: string, language: string, width: number): string[] {
    const row = (line: string) => {
      const indent = " ".repeat(Math.min(line.length - line.trimStart().length, width >> 1));
      return hang(` ${indent}`, line.slice(indent.length), width - 1).map((part) => theme.code(pad(part, width)));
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
