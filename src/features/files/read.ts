import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";
import { FilePath, readsPath } from "./paths.ts";

export const readTool = defineTool({
  name: "read",
  description:
    "Read a text file as numbered lines, a PDF, a notebook or an image. offset is the first line (PDF: page), from 1. column goes on inside a line that was cut.",
  input: z.object({
    path: FilePath,
    offset: z.int().min(0).optional(),
    limit: z.int().min(1).optional(),
    column: z.int().min(0).optional(),
  }),
  describe: ({ path, offset }) => ({
    kind: "read",
    verb: "Read",
    paths: path ? [path] : [],
    line: offset || undefined,
  }),
  effect: ({ path }, { run }) => readsPath(path, run),
  async run({ offset, column, limit = Infinity }, context) {
    const { readFile } = await import("./read-file.ts");
    return readFile({ offset: offset || 1, column: column || 1, limit }, context);
  },
});
