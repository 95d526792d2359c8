import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";
import { Path, readsPath } from "./paths.ts";

export const lsTool = defineTool({
  name: "ls",
  description: "List a folder.",
  input: z.object({ path: Path.optional(), offset: z.int().min(0).optional() }),
  describe: ({ path = "." }) => ({ kind: "read", verb: "List", paths: [path] }),
  effect: ({ path }, { run }) => readsPath(path, run),
  run: async ({ offset }, context) => (await import("./list-folder.ts")).listFolder(offset || 1, context),
});
