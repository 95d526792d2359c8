import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { searchQuery } from "../../protocol/content.ts";
import { RunRecord } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import { findWorkspace, projectOf } from "../../sandbox/git/workspace.ts";
import { PAGE_CHARS, readPage } from "./pages.ts";
import { searchRuns } from "./search.ts";

const Hit = z.object({
  ...RunRecord.pick({ runId: true, sessionId: true, status: true, startedAt: true, workspaceRoot: true }).shape,
  request: z.string().describe("Its first line."),
  page: z.int().describe("For `history.read`."),
  excerpt: z.string(),
});

export const methods = {
  "history.search": defineMethod({
    description: "Finds what was said and done in settled runs, the best match first.",
    params: z.strictObject({
      query: searchQuery(),
      cwd: z.string().min(1).optional().describe("Only in this folder's project, its worktrees included."),
      limit: z.int().min(1).max(100).default(20),
    }),
    result: z.object({ hits: z.array(Hit) }),
    handle({ query, cwd, limit }, { services }) {
      const project = cwd === undefined ? undefined : projectOf(findWorkspace(realFolder(cwd))).id;
      return { hits: searchRuns(services, query, project, limit) };
    },
  }),

  "history.read": defineMethod({
    description: `Gives a recorded run as text, redacted and without reasoning, in pages of at most ${PAGE_CHARS} characters.`,
    params: z.strictObject({ runId: z.string(), page: z.int().min(1).default(1) }),
    result: z.object({
      ...RunRecord.pick({ runId: true, sessionId: true, status: true, startedAt: true }).shape,
      page: z.int(),
      pages: z.int(),
      text: z.string(),
    }),
    handle: ({ runId, page }, { services }) => readPage(services, runId, page),
  }),
};
