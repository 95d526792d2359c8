import { messageOf } from "../../lib/errors.ts";
import type { OpenFile } from "../../lib/files/read.ts";
import { inWorker } from "../../lib/worker.ts";
import type { PageRequest } from "./page.ts";

const WORKER = "./src/features/files/pdf-worker.ts";
const MAX_BYTES = 128_000_000;
const MAX_SECONDS = 30;

/** Here `offset` and `limit` count the PDF's pages, and `column` characters within the first. */
export interface PdfJob extends PageRequest {
  bytes: Uint8Array;
  /** To be masked before a page is cut. */
  credentials: string[];
}
export type PdfAnswer = { text: string } | { problem: string };

export async function readPdf(file: OpenFile, path: string, request: Omit<PdfJob, "bytes">, signal: AbortSignal) {
  const size = Number(file.stats.size);
  if (size > MAX_BYTES)
    throw new Error(`${path} is a PDF of over ${MAX_BYTES / 1e6} MB. Use a command, such as pdftotext.`);
  const job: PdfJob = { ...request, bytes: file.readAt(0, size) };
  const answer = await inWorker<PdfAnswer>(WORKER, job, MAX_SECONDS, signal).catch((error) => {
    signal.throwIfAborted();
    return { problem: `cannot be read: ${messageOf(error)}. Try other pages, or a command such as pdftotext.` };
  });
  if ("problem" in answer) throw new Error(`${path} ${answer.problem}`);
  return answer.text;
}
