import * as z from "zod";
import { changingTool } from "./changing-tool.ts";
import { FilePath, writesPath } from "./paths.ts";

export const writeTool = changingTool(
  {
    name: "write",
    description: "Create a file, with any missing folders, or replace all of one.",
    input: z.object({ path: FilePath, content: z.string() }),
    describe: ({ path }) => ({ kind: "edit", verb: "Write", paths: path ? [path] : [] }),
    effect: ({ path }, { run }) => writesPath(path, run),
  },
  async () => (await import("./plan-write.ts")).planWrite,
);
