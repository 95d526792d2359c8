/** A Jupyter notebook as the model sees it: a script whose cells start at `# %%`, with outputs on `#>` lines. */

import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { tryParseJson } from "../../lib/json.ts";
import { cutMiddle } from "../../lib/text.ts";
import type { Mask } from "./mismatch.ts";

const MAX_OUTPUT_CHARS = 3_000;
const TEXT_TYPES = ["text/markdown", "text/plain", "text/html", "text/latex"];

const Text = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);

const Output = z.object({
  text: Text.optional(),
  data: z.record(z.string(), z.unknown()).default({}),
  ename: z.string().optional(),
  evalue: z.string().optional(),
  traceback: z.array(z.string()).default([]),
});

export const CellType = z.enum(["code", "markdown", "raw"]);

const Content = z.object({
  nbformat_minor: z.number().default(0),
  cells: z.array(z.object({ cell_type: CellType, source: Text, outputs: z.array(Output).default([]) })),
});

export interface Notebook extends z.infer<typeof Content> {
  json: string;
  view: string;
  /** `#`, or as many as it takes for no line of source to pass for a cell's start or an output. */
  mark: string;
  /** The base64 that the view leaves out of sources, by what stands in its place. */
  omitted: Map<string, string>;
  /** Each cell's source as the view has it. */
  shown: string[];
}

export const hasNotebookName = (path: string) => /\.ipynb$/i.test(path);

/** Undefined if it is none, as when it holds a merge conflict. It is then read and edited as plain text. */
export function openNotebook(path: string, bytes: Buffer, mask: Mask): Notebook | undefined {
  if (!hasNotebookName(path) || !isUtf8(bytes)) return undefined;
  const json = bytes.toString();
  const content = Content.safeParse(tryParseJson(json)).data;
  if (!content) return undefined;

  const taken = new Set(
    content.cells.flatMap(({ source }) => [...source.matchAll(/^#+(?= %%|>)/gm)].map(([hashes]) => hashes)),
  );
  let mark = "#";
  while (taken.has(mark)) mark += "#";

  const omitted = new Map<string, string>();
  const shown = content.cells.map(({ source }) => withoutBase64(source, omitted).toWellFormed());
  const view = content.cells.flatMap(({ cell_type, outputs }, index) => {
    // Masked before the cut, since half a credential would no longer be recognised.
    const text = cutMiddle(mask(withoutBase64(outputs.map(outputText).join("\n"))), MAX_OUTPUT_CHARS);
    return [
      `${mark} %% cell ${index + 1} [${cell_type}]\n`,
      shown[index] ? `${shown[index]}\n` : "",
      ...(text ? text.split("\n").map((line) => `${mark}> ${line}\n`) : []),
    ];
  });
  return { ...content, json, view: view.join(""), mark, omitted, shown };
}

/** In a data URL, or by itself if it is too long to be anything else. */
function withoutBase64(text: string, omitted?: Map<string, string>): string {
  return text.replace(/[A-Za-z\d+/]+={0,2}/g, (run, at: number) => {
    if (run.length < (text.endsWith(";base64,", at) ? 100 : 1_000)) return run;
    const placeholder = `[base64 ${Bun.hash(run).toString(36)}]`;
    omitted?.set(placeholder, run);
    return placeholder;
  });
}

function outputText({ text, data, ename, evalue, traceback }: z.infer<typeof Output>): string {
  const error = ename && (traceback.join("\n") || `${ename}: ${evalue}`);
  const best = TEXT_TYPES.find((type) => type in data);
  const others = Object.keys(data).filter((type) => !type.startsWith("text/"));
  const parts = [text, error, best && Text.safeParse(data[best]).data, others.length > 0 && `[${others.join(", ")}]`];
  return (
    Bun.stripANSI(parts.filter(Boolean).join("\n"))
      .trimEnd()
      .split(/\r?\n/)
      // A progress bar redraws its line.
      .map((line) => line.slice(line.lastIndexOf("\r") + 1))
      .join("\n")
  );
}

export const notebookLegend = ({ mark, cells }: Notebook) =>
  `[A notebook${cells.length === 0 ? " with no cells" : ""}. Edit it as shown. A new line "${mark} %% [code]" or "${mark} %% [markdown]" starts a new cell. "${mark}>" lines are outputs.]`;
