import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";
import { Glob, Path, searchesPath, splitGlob } from "./paths.ts";

export const findTool = defineTool({
  name: "find",
  description:
    "Find files by glob: *.ts matches names at any depth, src/**/*.ts paths. Skips what git ignores, unless include_ignored.",
  input: z.object({ pattern: Glob.min(1), path: Path.optional(), include_ignored: z.boolean().optional() }),
  describe: ({ pattern, path }) => ({ kind: "search", verb: "Find", subject: pattern, paths: path ? [path] : [] }),
  effect: (input, { run }) => searchesPath(splitGlob(input, run).path, run),
  run: async (input, context) => (await import("./find-files.ts")).findFiles(input, context),
});
