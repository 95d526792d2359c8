/** A page as the model reads it: its accessibility tree, one line a node, with references to act on. */
import type { ElementHandle, Page, SerializedAXNode } from "puppeteer-core";
import { cutEnd } from "../../lib/text.ts";

/** Puppeteer gives these, and leaves them out of its types. Together they name one element of one document. */
type Node = SerializedAXNode & { loaderId?: string; backendNodeId?: number };

const MAX_REFS = 50_000;
const MAX_DEPTH = 20;
const MAX_TEXT_CHARS = 2_000;
const TEXT_ROLES = ["StaticText", "LineBreak", "InlineTextBox"];
const FLAGS = ["disabled", "focused", "required", "readonly", "selected", "expanded", "modal"] as const;

/** An element keeps its reference for as long as it lives, and no reference is ever given to another. */
export class ElementRefs {
  readonly #names = new Map<string, string>();
  readonly #nodes = new Map<string, { node: Node; page: Page }>();
  #count = 0;

  /** Before an outline, and never within one, whose first references would be void as they were shown. */
  makeRoom() {
    if (this.#nodes.size >= MAX_REFS) for (const map of [this.#names, this.#nodes]) map.clear();
  }

  of(node: Node, page: Page): string {
    const ref = this.#names.getOrInsertComputed(`${node.loaderId} ${node.backendNodeId}`, () => `e${++this.#count}`);
    this.#nodes.set(ref, { node, page });
    return ref;
  }

  async element(given: string, page: Page): Promise<ElementHandle> {
    const ref = given.replace(/[[\]\s]|ref=/g, "");
    const known = this.#nodes.get(ref);
    if (known && known.page !== page) throw new Error(`${ref} is stale: it belongs to another tab. Take a snapshot.`);
    const element = await known?.node.elementHandle().catch(() => null);
    if (element && (await element.evaluate((node) => node.isConnected))) return element;
    throw new Error(
      `${cutEnd(ref, 40)} is ${known ? "stale: that element is no longer on the page" : "not a reference of this page"}. Take a snapshot.`,
    );
  }
}

export async function outlineOf(page: Page, refs: ElementRefs): Promise<string[]> {
  const root = await page.accessibility.snapshot({ includeIframes: true });
  refs.makeRoom();
  const origin = URL.parse(page.url())?.origin;
  const lines: string[] = [];
  const stack = (root?.children ?? []).map((node) => ({ node, depth: 0 })).reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth } = next;
    const add = (line: string) => lines.push("  ".repeat(Math.min(depth, MAX_DEPTH)) + line);
    if (node.role === "RootWebArea" && isForeign(node.url, origin)) {
      add(`(from another origin; open it to read it: ${cutEnd(node.url ?? "", 300)})`);
      continue;
    }
    if (node.role === "RootWebArea" || TEXT_ROLES.includes(node.role)) {
      // A clickable <div> has no role, so its text is what there is to aim at.
      if (node.role === "StaticText" && node.name?.trim()) add(`${quoted(node.name)} [${refs.of(node, page)}]`);
    } else {
      add(`${describe(node, origin)} [${refs.of(node, page)}]`);
    }
    const children = (node.children ?? []).filter(
      (child) => !(TEXT_ROLES.includes(child.role) && [node.name, node.value].includes(child.name)),
    );
    for (const child of children.reverse())
      stack.push({ node: child, depth: node.role === "RootWebArea" ? depth : depth + 1 });
  }
  return lines;
}

/** The gate was asked about the page's origin, and not about what that embeds. */
export const isForeign = (url: string | undefined, origin: string | undefined) =>
  !url?.startsWith("about:") && URL.parse(url ?? "")?.origin !== origin;

const quoted = (text: string | number) =>
  JSON.stringify(cutEnd(String(text).replace(/\s+/g, " ").trim(), MAX_TEXT_CHARS));

function describe(node: Node, origin: string | undefined): string {
  const url = node.role === "link" && node.url?.replace(`${origin}/`, "/");
  return [
    node.role,
    node.name && quoted(node.name),
    node.value !== undefined && node.value !== "" && `value=${quoted(node.value)}`,
    node.role === "heading" && `level=${node.level}`,
    node.checked !== undefined && `checked=${node.checked}`,
    node.pressed !== undefined && `pressed=${node.pressed}`,
    node.invalid && "invalid",
    ...FLAGS.filter((flag) => node[flag]),
    url && cutEnd(url, 200),
  ]
    .filter(Boolean)
    .join(" ");
}
