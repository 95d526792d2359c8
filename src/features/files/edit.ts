import * as z from "zod";
import { changingTool } from "./changing-tool.ts";
import { FilePath, writesPath } from "./paths.ts";

const EditInput = z.object({
  path: FilePath,
  old_string: z.string().min(1, "must not be empty. To create a file, use write"),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

export const editTool = changingTool(
  {
    name: "edit",
    description:
      "Replace literal text in a file. old_string must match exactly, without read's line numbers, and only once unless replace_all.",
    input: EditInput,
    describe: ({ path }) => ({ kind: "edit", verb: "Edit", paths: path ? [path] : [] }),
    offered: ({ model }) => model.editTool === "edit",
    effect: ({ path }, { run }) => writesPath(path, run),
  },
  async () => (await import("./plan-edit.ts")).planEdit,
);
