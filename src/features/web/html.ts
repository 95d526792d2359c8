/** A page's HTML as Markdown, without what surrounds its content. */
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import Turndown from "turndown";
import { MAX_URL_CHARS } from "./url.ts";

/** Readability looks for one article. Where that is less than this share of the text, as in an index, all is kept. */
const MIN_ARTICLE_SHARE = 0.7;
/** A page with more markup than this is nearly all content, and looking for its article would take most of the memory. */
const MAX_ARTICLE_CHARS = 500_000;

const NOT_CONTENT = "script, style, noscript, template, svg, iframe, nav, select, base, [hidden], [role=navigation]";

export function htmlToMarkdown(html: string, url: string): string {
  const document = parsePage(html);
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  for (const node of Array.from(document.querySelectorAll(NOT_CONTENT))) node.remove();
  for (const lineBreak of Array.from(document.querySelectorAll("pre br"))) lineBreak.replaceWith("\n");

  const content = articleOf(document) ?? document.body;
  const markdown = content ? toMarkdown(content, base) : "";
  const heading = `# ${document.title}`;
  return markdown && document.title && !markdown.startsWith(heading) ? `${heading}\n\n${markdown}` : markdown;
}

/** Readability needs a newer DOM than domino's. Linkedom has one, but cannot repair broken HTML, so it gets domino's. */
function articleOf(document: DomDocument): string | undefined {
  const html = document.outerHTML;
  if (html.length > MAX_ARTICLE_CHARS) return undefined;
  const article = new Readability(parseHTML(html).document, { keepClasses: true }).parse();
  const isMostOfPage =
    visibleLength(article?.textContent) >= visibleLength(document.body?.textContent) * MIN_ARTICLE_SHARE;
  return (isMostOfPage && article?.content) || undefined;
}

const visibleLength = (text: string | null | undefined) => text?.replace(/\s+/g, "").length ?? 0;

/** The part of the DOM that is used here. TypeScript's own library for it would declare a browser everywhere. */
interface DomNode {
  nodeName: string;
  textContent: string;
  className: string;
  lastChild: DomNode | null;
  children: ArrayLike<DomNode>;
  getAttribute(name: string): string | null;
  closest(selector: string): DomNode | null;
  querySelector(selector: string): DomNode | undefined;
  querySelectorAll(selector: string): ArrayLike<DomNode>;
  replaceWith(text: string): void;
  remove(): void;
}

interface DomDocument extends DomNode {
  title: string;
  outerHTML: string;
  body: DomNode | null;
}

interface Parser {
  end(html: string): void;
  process(shouldPause: () => boolean): void;
  document(): DomDocument;
}

/** It parses as a browser does, but runs no script and loads nothing. Its own types are declared under another name. */
const domino: { createIncrementalHTMLParser(): Parser } = require("@mixmark-io/domino");

const MAX_ELEMENTS = 200_000;
const MAX_DEPTH = 500;
const STEPS_BETWEEN_CHECKS = 200;

/** Parsing takes time with the square of the depth, so the depth is watched as the tree grows. */
function parsePage(html: string): DomDocument {
  if ((html.match(/<[a-z]/gi)?.length ?? 0) > MAX_ELEMENTS)
    throw new Error(`it has more than ${MAX_ELEMENTS} elements`);
  const parser = domino.createIncrementalHTMLParser();
  parser.end(html);
  let steps = 0;
  // It never pauses: each resumption would copy the rest of the page.
  parser.process(() => {
    if (++steps % STEPS_BETWEEN_CHECKS === 0) checkDepth(parser.document());
    return false;
  });
  return parser.document();
}

function checkDepth(document: DomNode) {
  let depth = 0;
  for (let node = document.lastChild; node; node = node.lastChild) depth++;
  if (depth > MAX_DEPTH) throw new Error(`its elements are nested more than ${MAX_DEPTH} deep`);
}

type Rule = (content: string, node: DomNode) => string;

/** Turndown, with rules for a reader that follows links and copies code. */
function toMarkdown(content: DomNode | string, base: string): string {
  const turndown = new Turndown({ headingStyle: "atx", bulletListMarker: "-" });
  // The text is read and never rendered, and `snake\_case` would be copied as it stands.
  turndown.escape = (text) => text;
  const rules: Record<string, Rule> = {
    a: (text, node) => link(text, node.getAttribute("href"), base),
    img: (_, node) => (node.getAttribute("alt") ? `[image: ${node.getAttribute("alt")}]` : ""),
    pre: codeBlock,
    "table thead tbody tfoot": (text, node) => (node.nodeName === "TABLE" ? `\n\n${text}\n\n` : text),
    tr: row,
    "th td": (text, node) => (isLayout(node) ? `\n\n${text}\n\n` : ` ${oneLine(text).replaceAll("|", "\\|")} |`),
  };
  for (const [tags, replacement] of Object.entries(rules)) {
    const names = tags.toUpperCase().split(" ");
    turndown.addRule(tags, { filter: (node: DomNode) => names.includes(node.nodeName), replacement });
  }
  return turndown.turndown(content);
}

const oneLine = (text: string) => text.trim().replace(/\s+/g, " ");

/** A link within the page, or to what cannot be fetched, is only its text. */
function link(text: string, href: string | null, base: string): string {
  const url = href && !href.startsWith("#") ? URL.parse(href, base) : null;
  const isUseful = url && /^https?:$/.test(url.protocol) && url.href.length <= MAX_URL_CHARS && text.trim();
  return isUseful ? `[${oneLine(text)}](${url.href})` : text;
}

function codeBlock(_: string, pre: DomNode): string {
  const code = pre.textContent.replace(/\n$/, "");
  const classes = `${pre.className} ${pre.querySelector("code")?.className}`;
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? "";
  const longestRun = (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
}

/** By table. It lasts as long as the worker, which converts one page. */
const tables = new WeakMap<DomNode, { isLayout: boolean; firstRow: DomNode | undefined }>();

const tableOf = (node: DomNode) =>
  tables.getOrInsertComputed(node.closest("table") ?? node, (table) => ({
    isLayout: !!table.querySelector("table, pre, h1, h2, h3"),
    firstRow: table.querySelector("tr"),
  }));

/** A table that holds blocks lays a page out, and would be ruined on one line a row. */
const isLayout = (node: DomNode) => tableOf(node).isLayout;

function row(cells: string, node: DomNode): string {
  if (isLayout(node)) return cells;
  const rule = tableOf(node).firstRow === node ? `\n|${" --- |".repeat(node.children.length)}` : "";
  return `\n|${cells}${rule}`;
}
