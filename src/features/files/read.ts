/** The `read` tool: text, notebooks, images and PDFs. */
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { type OpenFile, openReal } from "../../lib/files/read.ts";
import { describeBinary, isBinary, isPdf, SNIFF_BYTES } from "../../lib/media/content.ts";
import { isImage, MAX_IMAGE_FILE_BYTES, prepareImage } from "../../lib/media/image.ts";
import { inWorker } from "../../lib/worker.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { hasNotebookName, notebookLegend, openNotebook } from "./notebook.ts";
import { inMemory, type PageRequest, readTextPage, withoutCutSecrets } from "./page.ts";
import { allowedPath } from "./paths.ts";
import { fingerprintOf, MAX_HASHED_BYTES, markSeen } from "./read-cache.ts";

const MAX_NOTEBOOK_BYTES = 128_000_000;
const PDF_WORKER = "./src/features/files/pdf-worker.ts";
const MAX_PDF_BYTES = 128_000_000;
const MAX_PDF_SECONDS = 30;

export async function readFile(place: Omit<PageRequest, "maxChars">, context: ToolContext): Promise<ToolOutput> {
  const { run, maxChars } = context;
  const path = allowedPath(context);
  using file = openReal(path);
  const size = Number(file.stats.size);
  // The fingerprint is taken before the file is shown, so that a change in between counts as unseen.
  const start = file.readAt(0, size <= MAX_HASHED_BYTES ? Math.max(size, SNIFF_BYTES) : SNIFF_BYTES);
  const request = { ...place, maxChars };
  const output = isPdf(start)
    ? await readPdf(file, path, request, run)
    : isBinary(start)
      ? await readBinary(file, start, path)
      : await readText(file, path, request, run);
  markSeen(run, path, { fingerprint: fingerprintOf(file.stats, start) });
  return { ...output, details: { path } };
}

async function readText(file: OpenFile, path: string, request: PageRequest, run: Run): Promise<ToolOutput> {
  const { redactor } = run.services;
  if (!hasNotebookName(path))
    return { text: await readTextPage(withoutCutSecrets(file, redactor.credentials), request, run.signal) };
  const size = Number(file.stats.size);
  const isTooLarge = size > MAX_NOTEBOOK_BYTES;
  const notebook = isTooLarge ? undefined : openNotebook(path, file.readAt(0, size), (text) => redactor.maskOwn(text));
  const legend = notebook
    ? notebookLegend(notebook)
    : `[Shown as plain text: it is ${isTooLarge ? `over ${MAX_NOTEBOOK_BYTES / 1e6} MB` : "not a valid notebook of format 4"}.]`;
  const text = notebook ? inMemory(Buffer.from(notebook.view)) : file;
  const page = await readTextPage(text, { ...request, maxChars: request.maxChars - legend.length - 1 }, run.signal);
  return { text: `${legend}\n${page}` };
}

async function readBinary(file: OpenFile, start: Buffer, path: string): Promise<ToolOutput> {
  const size = Number(file.stats.size);
  if (!(await isImage(start))) return { text: `${path} is ${describeBinary(start, size)}.` };
  if (size > MAX_IMAGE_FILE_BYTES) {
    throw new Error(`${path} is an image of over ${MAX_IMAGE_FILE_BYTES / 1e6} MB. Scale it down first.`);
  }
  const { part, description } = await prepareImage(file.readAt(0, size), path);
  return { text: `[${description}]`, images: [part] };
}

/** Here `offset` and `limit` count the PDF's pages, and `column` characters within the first. */
export interface PdfJob extends PageRequest {
  bytes: Uint8Array;
  /** To be masked before a page is cut. */
  credentials: string[];
}
export type PdfAnswer = { text: string } | { problem: string };

async function readPdf(file: OpenFile, path: string, request: PageRequest, run: Run): Promise<ToolOutput> {
  const size = Number(file.stats.size);
  if (size > MAX_PDF_BYTES)
    throw new Error(`${path} is a PDF of over ${MAX_PDF_BYTES / 1e6} MB. Use a command, such as pdftotext.`);
  const job: PdfJob = { ...request, credentials: run.services.redactor.credentials, bytes: file.readAt(0, size) };
  const answer = await inWorker<PdfAnswer>(PDF_WORKER, job, MAX_PDF_SECONDS, run.signal).catch((error) => {
    run.signal.throwIfAborted();
    return { problem: `cannot be read: ${messageOf(error)}. Try other pages, or a command such as pdftotext.` };
  });
  if ("problem" in answer) throw new Error(`${path} ${answer.problem}`);
  return answer;
}
