import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";
import { Glob, Path, searchesPath, systemText } from "./paths.ts";

export const grepTool = defineTool({
  name: "grep",
  description:
    "Search files with a ripgrep regex, giving path:line:text. glob filters files as in find. context adds lines around each match.",
  input: z.object({
    pattern: systemText(10_000).min(1),
    path: Path.optional(),
    glob: Glob.optional(),
    literal: z.boolean().optional(),
    ignore_case: z.boolean().optional(),
    context: z.int().min(0).max(100).optional(),
    files_only: z.boolean().optional(),
    include_ignored: z.boolean().optional(),
  }),
  describe: ({ pattern, path }) => ({ kind: "search", verb: "Search", subject: pattern, paths: path ? [path] : [] }),
  effect: ({ path }, { run }) => searchesPath(path, run),
  run: async (input, context) => (await import("./grep-files.ts")).grepFiles(input, context),
});
