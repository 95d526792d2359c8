/** The way back from a notebook's edited view to its JSON. Every byte outside the changed sources is copied. */
import { tryParseJson } from "../../lib/json.ts";
import type { Mask } from "./mismatch.ts";
import { CellType, hasNotebookName, type Notebook, openNotebook } from "./notebook.ts";

/** Where `change` is given a view, it is also told whether a place in that lies in an output. */
type TextEdit<Result> = (text: Buffer, isOutput?: (view: string, at: number) => boolean) => Result;

/** Changes the text that read shows. For a notebook that is its view, or else its JSON, which grep shows. */
export function editAsShown<Result extends { bytes: Buffer }>(
  path: string,
  bytes: Buffer,
  mask: Mask,
  change: TextEdit<Result>,
) {
  const notebook = openNotebook(path, bytes, mask);
  if (!notebook) return change(bytes);
  const isOutput = (view: string, at: number) => view.startsWith(`${notebook.mark}>`, view.lastIndexOf("\n", at) + 1);
  let result: Result;
  try {
    result = change(Buffer.from(notebook.view), isOutput);
  } catch (miss) {
    try {
      return change(bytes);
    } catch {
      throw miss;
    }
  }
  const view = result.bytes.toString();
  const json = withCells(notebook, cellsIn(view, notebook));
  if (json === notebook.json && view !== notebook.view) {
    throw new Error("That changes no cell's source. Outputs change only when the notebook is run.");
  }
  return { ...result, bytes: Buffer.from(json) };
}

/** A model that has read the view may write it back as it saw it. */
export function assertStaysNotebook(path: string, old: Buffer | undefined, bytes: Buffer) {
  if (!hasNotebookName(path) || tryParseJson(bytes.toString()) !== undefined) return;
  if (/^#+ %%/.test(bytes.toString()) || (old && tryParseJson(old.toString()) !== undefined)) {
    throw new Error(
      `A notebook is stored as JSON, and this would leave ${path} invalid. Nothing was changed. Edit its cells as read shows them, or write all of its JSON.`,
    );
  }
}

interface Cell {
  /** Its place in the old notebook. Undefined for a new one. */
  index: number | undefined;
  type: string;
  lines: string[];
}

function cellsIn(view: string, { mark, cells: old, shown }: Notebook): Cell[] {
  const cells: Cell[] = [];
  for (const line of view ? view.replace(/\n$/, "").split("\n") : []) {
    if (line.startsWith(`${mark}>`)) continue;
    if (line.startsWith(`${mark} %%`)) {
      const header = /^(?: cell(?: (\d+))?)?(?: \[(\w+)\])?\s*$/.exec(line.slice(mark.length + 3));
      const type = CellType.safeParse(header?.[2] ?? "code").data;
      if (!header || !type)
        throw new Error(`Start a cell with "${mark} %% [code]", "[markdown]" or "[raw]" alone on its line.`);
      const index = Number(header[1]) - 1;
      cells.push({ index: index in old ? index : undefined, type, lines: [] });
    } else if (cells.length > 0) cells.at(-1)?.lines.push(line);
    else if (line.trim()) throw new Error(`That leaves text before the first cell. Start it with "${mark} %% [code]".`);
  }

  // A model may number its new cells, or renumber the rest. Metadata and outputs stay with the source that they are of.
  const bySource = Map.groupBy(shown.keys(), (index) => shown[index]);
  const claimed = new Set<number>();
  const claim = (index: number | undefined) => {
    if (index === undefined || claimed.has(index)) return undefined;
    claimed.add(index);
    return index;
  };
  const sourceOf = ({ lines }: Cell) => lines.join("\n");
  const exact = cells.map((cell) => (shown[cell.index ?? -1] === sourceOf(cell) ? claim(cell.index) : undefined));
  const moved = cells.map(
    (cell, at) => exact[at] ?? claim(bySource.get(sourceOf(cell))?.find((index) => !claimed.has(index))),
  );
  return cells.map((cell, at) => ({ ...cell, index: moved[at] ?? claim(cell.index) }));
}

function withCells(notebook: Notebook, cells: Cell[]): string {
  const { json, shown, omitted } = notebook;
  const list = fieldOf(json, json.indexOf("{"), "cells");
  const spans = membersOf(json, list.from);
  const [, ending = "", indent = ""] = /^\uFEFF?\s*\{(\r?\n)([ \t]*)/.exec(json) ?? [];
  const lineAt = (depth: number) => ending + indent.repeat(depth);
  const written = (value: unknown, depth: number) =>
    JSON.stringify(value, null, indent).replaceAll("\n", lineAt(depth));

  // Not random, since a change is planned again after its approval and must come out the same.
  const seed = Bun.hash(json);

  const texts = cells.map(({ index = -1, type, lines }, place) => {
    const text = lines.join("\n");
    const whole = text.replace(/\[base64 \w+\]/g, (placeholder) => omitted.get(placeholder) ?? placeholder);
    const source = whole ? whole.split(/(?<=\n)/) : [];
    const span = spans[index];
    if (span && notebook.cells[index]?.cell_type === type) {
      if (text === shown[index]) return json.slice(span.from, span.to);
      const { from, to } = fieldOf(json, span.from, "source");
      return json.slice(span.from, from) + written(source, 3) + json.slice(to, span.to);
    }
    const old: Record<string, unknown> = span ? JSON.parse(json.slice(span.from, span.to)) : {};
    const isCode = type === "code";
    // In Jupyter's order. Cells have ids from nbformat 4.5 on.
    const cell = {
      attachments: isCode ? undefined : old.attachments,
      cell_type: type,
      execution_count: isCode ? null : undefined,
      id: old.id ?? (notebook.nbformat_minor >= 5 ? Bun.hash(String(place), seed).toString(16) : undefined),
      metadata: old.metadata ?? {},
      outputs: isCode ? [] : undefined,
      source,
    };
    return written(cell, 2);
  });

  const [first, second, last] = [spans[0], spans[1], spans.at(-1)];
  const between = first && second ? json.slice(first.to, second.from) : `,${lineAt(2)}`;
  if (first && last && texts.length > 0) return json.slice(0, first.from) + texts.join(between) + json.slice(last.to);
  const array = texts.length > 0 ? `[${lineAt(2)}${texts.join(between)}${lineAt(1)}]` : "[]";
  return json.slice(0, list.from) + array + json.slice(list.to);
}

function fieldOf(json: string, object: number, name: string): JsonSpan {
  const span = membersOf(json, object).findLast(({ key }) => key === name);
  if (!span) throw new Error(`The notebook has no "${name}".`);
  return span;
}

/** Where a value lies in a JSON text. Parsing and writing all of it would change its numbers, escapes and layout. */
interface JsonSpan {
  /** Undefined in an array. */
  key: string | undefined;
  from: number;
  to: number;
}

/** The members of the object or array that opens at `start`. The text must be valid JSON. */
export function membersOf(json: string, start: number): JsonSpan[] {
  const members: JsonSpan[] = [];
  const token = /["{}[\],:]/g;
  token.lastIndex = start + 1;
  let [depth, from] = [0, start + 1];
  let key: string | undefined;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [char] = match;
    if (char === '"') token.lastIndex = endOfString(json, match.index);
    else if ("{[".includes(char)) depth++;
    else if (depth > 0) depth -= Number("}]".includes(char));
    else {
      const text = json.slice(from, match.index);
      const blank = text.length - text.trimStart().length;
      if (char === ":") key = JSON.parse(text);
      else if (blank < text.length) members.push({ key, from: from + blank, to: from + text.trimEnd().length });
      if ("}]".includes(char)) break;
      from = token.lastIndex;
    }
  }
  return members;
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at + 1;
}
