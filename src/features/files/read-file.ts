import type { ToolOutput } from "../../agent/tool.ts";
import { type OpenFile, openReal } from "../../lib/files/read.ts";
import { describeBinary, isBinary, isPdf, SNIFF_BYTES } from "../../lib/media/content.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { withoutCutSecrets } from "./cut-secrets.ts";
import { hasNotebookName, notebookLegend, openNotebook } from "./notebook.ts";
import { inMemory, type PageRequest, readPage } from "./page.ts";
import { allowedPath } from "./paths.ts";
import { MAX_HASHED_BYTES, noteSeen, stampOf } from "./stamps.ts";

const MAX_NOTEBOOK_BYTES = 128_000_000;

export async function readFile(place: Omit<PageRequest, "maxChars">, context: ToolContext): Promise<ToolOutput> {
  const { run, maxChars } = context;
  const path = allowedPath(context);
  using file = openReal(path);
  const size = Number(file.stats.size);
  // Stamped before it is shown, so that a change in between counts as unseen.
  const start = file.readAt(0, size <= MAX_HASHED_BYTES ? Math.max(size, SNIFF_BYTES) : SNIFF_BYTES);
  const request = { ...place, maxChars };
  const output = isPdf(start)
    ? await readAsPdf(file, path, request, run)
    : isBinary(start)
      ? await readBinary(file, start, path)
      : await readText(file, path, request, run);
  noteSeen(run, path, { stamp: stampOf(file.stats, start) });
  return { ...output, details: { path } };
}

async function readAsPdf(file: OpenFile, path: string, request: PageRequest, run: Run): Promise<ToolOutput> {
  const { readPdf } = await import("./pdf.ts");
  return {
    text: await readPdf(file, path, { ...request, credentials: run.services.redactor.credentials }, run.signal),
  };
}

async function readText(file: OpenFile, path: string, request: PageRequest, run: Run): Promise<ToolOutput> {
  if (!hasNotebookName(path))
    return { text: await readPage(withoutCutSecrets(file, run.services.redactor.credentials), request, run.signal) };
  const size = Number(file.stats.size);
  const isTooLarge = size > MAX_NOTEBOOK_BYTES;
  const notebook = isTooLarge
    ? undefined
    : openNotebook(path, file.readAt(0, size), (text) => run.services.redactor.maskOwn(text));
  const legend = notebook
    ? notebookLegend(notebook)
    : `[Shown as plain text: it is ${isTooLarge ? `over ${MAX_NOTEBOOK_BYTES / 1e6} MB` : "not a valid notebook of format 4"}.]`;
  const text = notebook ? inMemory(Buffer.from(notebook.view)) : file;
  const page = await readPage(text, { ...request, maxChars: request.maxChars - legend.length - 1 }, run.signal);
  return { text: `${legend}\n${page}` };
}

async function readBinary(file: OpenFile, start: Buffer, path: string): Promise<ToolOutput> {
  const { isImage, MAX_IMAGE_FILE_BYTES, prepareImage } = await import("../../lib/media/image.ts");
  const size = Number(file.stats.size);
  if (!(await isImage(start))) return { text: `${path} is ${describeBinary(start, size)}.` };
  if (size > MAX_IMAGE_FILE_BYTES) {
    throw new Error(`${path} is an image of over ${MAX_IMAGE_FILE_BYTES / 1e6} MB. Scale it down first.`);
  }
  const { part, description } = await prepareImage(file.readAt(0, size), path);
  return { text: `[${description}]`, images: [part] };
}
