/** A recorded run, cut into the pages that are searched and read. */

import { head } from "../../lib/text.ts";
import type { Store } from "../../store/store.ts";
import { passagesOf } from "./passages.ts";

export const PAGE_CHARS = 6_000;
const BREAKS = ["\n\n[", "\n", "。", " "];

/** Nothing is lost, and a page ends at the largest break in its second half. */
export function paginate(text: string): string[] {
  const pages: string[] = [];
  for (let from = 0; from < text.length; ) {
    const most = head(text.slice(from, from + PAGE_CHARS + 1), PAGE_CHARS);
    const isLast = from + most.length === text.length;
    const at = BREAKS.map((mark) => most.lastIndexOf(mark)).find((at) => at > PAGE_CHARS / 2);
    const page = isLast || at === undefined ? most : most.slice(0, at + 1);
    pages.push(page);
    from += page.length;
  }
  return pages;
}

/** Recall's own calls are left out, or every search would find the searches before it. */
export function pagesOf(store: Store, runId: string): string[] {
  // A request that a hook refused is forgotten, and must not reach a model this way either. A person's command has a call.
  if (store.runs.terms(runId).request === "" && store.events.latest(runId, "tool.started", 1).length === 0) return [];
  return paginate(passagesOf(store, runId, "history").join("\n\n"));
}
