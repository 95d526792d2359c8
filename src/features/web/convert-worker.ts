/** Converts a page in another thread, which can be stopped. Only that thread loads the HTML libraries. */
import { messageOf } from "../../lib/errors.ts";
import { htmlToMarkdown } from "./html.ts";

declare const self: Worker;

export type ConvertJob = { html: string; url: string };
export type ConvertAnswer = { markdown: string } | { problem: string };

self.onmessage = ({ data }: { data: ConvertJob }) => {
  try {
    self.postMessage({ markdown: htmlToMarkdown(data.html, data.url) } satisfies ConvertAnswer);
  } catch (error) {
    self.postMessage({ problem: messageOf(error) } satisfies ConvertAnswer);
  }
};
