/** Markdown as a tree. Bun's parser gives one in the shape of React's elements. */
import { clean } from "../lines.ts";
import { theme } from "../theme.ts";

export type Node = string | Element;

export interface Element {
  type: string;
  props: {
    children?: Node[];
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

export const childrenOf = (node: Node | undefined): Node[] => (typeof node === "object" && node.props.children) || [];

const isTooDeep = (node: Node, depth: number): boolean =>
  depth > MAX_DEPTH || childrenOf(node).some((child) => isTooDeep(child, depth + 1));

export function parse(text: string): Node[] {
  const root = Bun.markdown.react(text, undefined, { noHtmlBlocks: true, noHtmlSpans: true }) as Element;
  return isTooDeep(root, 0) ? [text] : childrenOf(root);
}

/** Text is cleaned here, after parsing, because an entity such as `&#27;` is decoded to the character. */
export const inline = (nodes: Node[]): string =>
  nodes.map((node) => (typeof node === "string" ? clean(node) : span(node))).join("");

function span({ type, props: { children = [], href = "", src = "", alt = "" } }: Element): string {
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
