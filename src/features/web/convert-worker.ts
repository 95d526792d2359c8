import { messageOf } from "../../lib/errors.ts";
import type { Job, Outcome } from "./convert.ts";
import { extract } from "./extract.ts";

declare const self: Worker;

self.onmessage = ({ data }: { data: Job }) => {
  try {
    self.postMessage({ markdown: extract(data.html, data.url) } satisfies Outcome);
  } catch (error) {
    self.postMessage({ problem: messageOf(error) } satisfies Outcome);
  }
};
