/** Markdown to elements, by way of tokens. Raw HTML stays text, an image is a link, and a link is http(s) or nothing. */
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { visible } from "../../../lib/text.ts";
import { diffLines } from "./diff.ts";
import { type Child, h, patch } from "./dom.ts";

/** Longer text is shown as it is, since it would be parsed again at every delta. */
const MAX_CHARS = 200_000;

/** Each mark that is never closed makes marked search the rest of its paragraph, and enough of them would hang the page. */
class BoundedLexer extends Lexer {
  #charsToSearch = 5_000_000;

  override inlineTokens(text: string, tokens: Token[] = []) {
    const cost = text.length * (text.match(/[*_~[<`]/g)?.length ?? 0);
    if (cost > this.#charsToSearch) {
      tokens.push({ type: "text", raw: text, text });
      return tokens;
    }
    this.#charsToSearch -= cost;
    return super.inlineTokens(text, tokens);
  }
}

/** The Markdown that each block of a target was last drawn from. */
const drawnFrom = new WeakMap<Element, string[]>();

/** Draws into `target`. While text streams in, only the blocks that changed are made again. */
export function drawMarkdown<Target extends Element>(target: Target, text: string): Target {
  const before = drawnFrom.get(target) ?? [];
  let blocks: Element[] = [h("p", "verbatim", text)];
  drawnFrom.delete(target);
  try {
    if (text.length <= MAX_CHARS) {
      const lexer = new BoundedLexer({ gfm: true, breaks: true });
      const tokens = lexer.lex(text).filter(({ type }) => type !== "space" && type !== "def");
      blocks = tokens.map(
        (token, at) => (before[at] === token.raw && target.children[at]) || h("div", {}, ...draw([token])),
      );
      drawnFrom.set(
        target,
        tokens.map(({ raw }) => raw),
      );
    }
  } catch {
    // Nested too deeply to parse.
  }
  patch(target, blocks);
  return target;
}

const draw = (tokens: Token[] = []): Child[] => tokens.flatMap((token) => drawToken(token as MarkedToken));

function drawToken(token: MarkedToken): Child | Child[] {
  switch (token.type) {
    case "paragraph":
      return h("p", {}, ...draw(token.tokens));
    case "heading":
      return h(token.depth === 1 ? "h2" : token.depth === 2 ? "h3" : "h4", {}, ...draw(token.tokens));
    case "strong":
      // In talk about code, `__init__` is a name and needs its underscores.
      return /^__\w+__$/.test(token.raw) ? token.raw : h("strong", {}, ...draw(token.tokens));
    case "blockquote":
    case "em":
    case "del":
      return h(token.type, {}, ...draw(token.tokens));
    case "list":
      return token.ordered
        ? h("ol", { start: Number(token.start) }, ...draw(token.items))
        : h("ul", {}, ...draw(token.items));
    case "list_item":
      return h("li", {}, ...draw(token.tokens));
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return drawTable(token);
    case "code":
      return codeBlock(token.text, token.lang === "diff" ? "diff" : "pan");
    case "codespan":
      return h("code", {}, token.text);
    case "link":
      // A bare address is taken as it is written.
      return token.raw.startsWith("[") ? link(decode(token.href), ...draw(token.tokens)) : link(token.href, token.text);
    case "image":
      return link(decode(token.href), `[image${token.text && `: ${decode(token.text)}`}]`);
    case "br":
    case "hr":
      return h(token.type);
    case "text":
      return token.tokens ? draw(token.tokens) : decode(token.text);
    case "escape":
      return token.text;
    case "html":
      return h("span", "verbatim", token.raw);
    case "space":
    case "def":
      return [];
  }
}

declare const trustedTypes: {
  createPolicy<Rules>(name: string, rules: Rules): Rules;
};

const ENTITY = /&#?[a-z0-9]{1,32};/gi;
const entitiesOnly = { createHTML: (text: string) => text.match(ENTITY)?.[0] ?? "" };
/** The one way past the CSP's ban on markup from strings. It lets a single entity through, and so never a tag. */
const policy = typeof trustedTypes === "undefined" ? entitiesOnly : trustedTypes.createPolicy("entity", entitiesOnly);
const decoder = h("textarea");

/** Decodes entities such as `&amp;`. It asks the browser, since a table of them would make the page half as large again. */
const decode = (text: string) =>
  text.replace(ENTITY, (entity) => {
    decoder.innerHTML = policy.createHTML(entity);
    // HTML would also read the start of a name that it does not know, such as the `&copy` of `&copyright;`.
    return /.;$/.test(decoder.value) ? entity : decoder.value;
  });

const link = (href: string, ...words: Child[]) =>
  /^https?:\/\//i.test(href) ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, ...words) : words;

function drawTable({ header, rows }: Tokens.Table) {
  const row = (cells: Tokens.TableCell[]) =>
    h("tr", {}, ...cells.map((cell) => h(cell.header ? "th" : "td", cell.align ?? "", ...draw(cell.tokens))));
  return h("div", "pan", h("table", {}, ...[header, ...rows].map(row)));
}

/** A tool's output without its colours and other terminal sequences. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const plain = (text: string) => visible(text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|\r(?=\n)/g, ""));

/** `pan` keeps every line whole, to be dragged sideways. `wrap` and `diff` leave nothing out of sight. */
export function codeBlock(text: string, layout: "pan" | "wrap" | "diff") {
  const block = h("pre", { className: layout, tabIndex: 0 });
  if (layout === "pan") block.append(text);
  else if (layout === "wrap") for (const line of text.split("\n")) block.append(h("span", {}, `${line}\n`));
  else for (const line of diffLines(text)) block.append(line);
  return block;
}
