import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { pagesOf } from "./pages.ts";

export function readPage({ store, redactor }: Services, runId: string, page: number) {
  const { sessionId, status, startedAt } = store.runs.get(runId);
  const all = pagesOf(store, runId);
  const pages = Math.max(1, all.length);
  if (page > pages) throw new XagentError("invalid_request", `${runId} ends at page ${pages}.`);
  return { runId, sessionId, status, startedAt, page, pages, text: redactor.maskOwn(all[page - 1] ?? "").trim() };
}
