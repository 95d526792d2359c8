import { getResolvedPDFJS } from "unpdf";
import type { PDFDocumentProxy } from "unpdf/pdfjs";
import { messageOf } from "../../lib/errors.ts";
import { Redactor } from "../../lib/redaction/redactor.ts";
import { counted, cutEnd, head } from "../../lib/text.ts";
import { FOOTER_CHARS } from "./page.ts";
import type { PdfAnswer, PdfJob } from "./read.ts";

declare const self: Worker;

/** Pages without text would otherwise go on until time is up. */
const MAX_PAGES = 100;
const NO_TEXT =
  "[No text: the page is blank or a picture, such as a scan. To see it, make it an image, as pdftoppm does.]";
const NO_CMAP =
  "[Some Chinese, Japanese or Korean text is missing: its font needs a table that read lacks. Try pdftotext.]";

let lacksCmap = false;

/** PDF.js asks this for fonts and character maps, of which the executable holds none. It goes on without that text. */
class NoData {
  async fetch({ kind }: { kind: string }) {
    lacksCmap ||= kind === "cMapUrl";
    throw new Error("Not included.");
  }
}

self.onmessage = async ({ data }: { data: PdfJob }) => self.postMessage(await answer(data));

async function answer(job: PdfJob): Promise<PdfAnswer> {
  // Not unpdf's getDocumentProxy, which would look for a pdfjs-dist package in the person's project.
  const { getDocument } = await getResolvedPDFJS();
  try {
    // PDF.js would print its warnings on stdout, which may be carrying a protocol.
    const options = { verbosity: 0, useWasm: false, useWorkerFetch: false, BinaryDataFactory: NoData };
    const pdf = await getDocument({ ...options, data: new Uint8Array(job.bytes) }).promise;
    if (job.offset > pdf.numPages) return { problem: `has ${counted(pdf.numPages, "page")}, and offset counts pages.` };
    return await pagesOf(pdf, job);
  } catch (error) {
    if (error instanceof Error && error.name === "PasswordException")
      return {
        problem: "is encrypted, and opens only with a password. It needs a decrypted copy, as qpdf --decrypt makes.",
      };
    return {
      problem: `is a damaged PDF (${causeOf(error)}). It needs a new copy, or a repair with a program such as qpdf.`,
    };
  }
}

const causeOf = (error: unknown) => cutEnd(messageOf(error).replace(/\.$/, ""), 80);

async function pagesOf(pdf: PDFDocumentProxy, job: PdfJob): Promise<PdfAnswer> {
  const { offset, column, limit, maxChars } = job;
  const redactor = new Redactor();
  redactor.learn(job.credentials);
  const last = Math.min(pdf.numPages, offset - 1 + Math.min(limit, MAX_PAGES));
  const blocks: string[] = [];
  let room = maxChars - FOOTER_CHARS;
  let footer = "";
  let page = offset;
  for (; page <= last; page++) {
    const label = `[Page ${page} of ${pdf.numPages}]\n`;
    const whole = redactor.maskOwn(await textOf(pdf, page));
    const text = whole.slice(page === offset ? column - 1 : 0);
    if (!text && column > 1 && page === offset) return { problem: `has no column=${column} on page ${page}.` };
    const block = label + (text || (blocks.some((block) => block.endsWith(NO_TEXT)) ? "[No text.]" : NO_TEXT));
    if (block.length > room && blocks.length === 0) {
      const part = head(text, room - label.length);
      blocks.push(label + part);
      footer = `[Page ${page} is cut. Go on with offset=${page} column=${column + part.length}.]`;
    }
    if (block.length > room) break;
    blocks.push(block);
    room -= block.length + 1;
  }
  if (page <= pdf.numPages) footer ||= `[Go on with offset=${page}.]`;
  return { text: [...blocks, lacksCmap && NO_CMAP, footer].filter(Boolean).join("\n") };
}

/** With what is filled into the page's form fields, which its text lacks. */
async function textOf(pdf: PDFDocumentProxy, number: number): Promise<string> {
  try {
    const page = await pdf.getPage(number);
    const { items } = await page.getTextContent();
    const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
    const annotations: { fieldName?: unknown; fieldValue?: unknown }[] = await page.getAnnotations();
    const fields = annotations.flatMap(({ fieldName, fieldValue }) =>
      String(fieldValue ?? "") ? `[Field ${fieldName}: ${fieldValue}]` : [],
    );
    page.cleanup();
    return [text, ...new Set(fields)].join("\n").replaceAll("\0", "").trim().toWellFormed();
  } catch (error) {
    return `[This page is damaged (${causeOf(error)}).]`;
  }
}
