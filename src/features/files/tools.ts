/** The file tools' definitions. The code that runs them loads on first use: read.ts, search.ts and edit.ts. */
import * as z from "zod";
import { cutMiddle } from "../../lib/text.ts";
import { defineTool, type Tool, type ToolContext } from "../../runtime/tool.ts";
import type { ChangeSet } from "./change.ts";
import {
  FilePath,
  GlobText,
  PathText,
  readsPath,
  realNameNote,
  searchesPath,
  splitGlob,
  systemText,
  writesPath,
} from "./paths.ts";

const pathList = (path: string | undefined) => (path ? [path] : []);

const readTool = defineTool({
  name: "read",
  description:
    "Read a text file as numbered lines, a PDF, a notebook or an image. offset is the first line (PDF: page), from 1. column goes on inside a line that was cut.",
  input: z.object({
    path: FilePath,
    offset: z.int().min(0).optional(),
    limit: z.int().min(1).optional(),
    column: z.int().min(0).optional(),
  }),
  describe: ({ path, offset }) => ({ kind: "read", verb: "Read", paths: pathList(path), line: offset || undefined }),
  effect: ({ path }, { run }) => readsPath(path, run),
  run: async ({ offset, column, limit = Infinity }, context) =>
    (await import("./read.ts")).readFile({ offset: offset || 1, column: column || 1, limit }, context),
});

const lsTool = defineTool({
  name: "ls",
  description: "List a folder.",
  input: z.object({ path: PathText.optional(), offset: z.int().min(0).optional() }),
  describe: ({ path = "." }) => ({ kind: "read", verb: "List", paths: [path] }),
  effect: ({ path }, { run }) => readsPath(path, run),
  run: async ({ offset }, context) => (await import("./search.ts")).listFolder(offset || 1, context),
});

const GrepInput = z.object({
  pattern: systemText(10_000).min(1),
  path: PathText.optional(),
  glob: GlobText.optional(),
  literal: z.boolean().optional(),
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(100).optional(),
  files_only: z.boolean().optional(),
  include_ignored: z.boolean().optional(),
});
export type GrepInput = z.infer<typeof GrepInput>;

const grepTool = defineTool({
  name: "grep",
  description:
    "Search files with a ripgrep regex, giving path:line:text. glob filters files as in find. context adds lines around each match.",
  input: GrepInput,
  describe: ({ pattern, path }) => ({ kind: "search", verb: "Search", subject: pattern, paths: pathList(path) }),
  effect: ({ path }, { run }) => searchesPath(path, run),
  run: async (input, context) => (await import("./search.ts")).grepFiles(input, context),
});

const FindInput = z.object({
  pattern: GlobText.min(1),
  path: PathText.optional(),
  include_ignored: z.boolean().optional(),
});
export type FindInput = z.infer<typeof FindInput>;

const findTool = defineTool({
  name: "find",
  description:
    "Find files by glob: *.ts matches names at any depth, src/**/*.ts paths. Skips what git ignores, unless include_ignored.",
  input: FindInput,
  describe: ({ pattern, path }) => ({ kind: "search", verb: "Find", subject: pattern, paths: pathList(path) }),
  effect: (input, { run }) => searchesPath(splitGlob(input, run).path, run),
  run: async (input, context) => (await import("./search.ts")).findFiles(input, context),
});

const writeTool = defineTool({
  name: "write",
  description: "Create a file, with any missing folders, or replace all of one.",
  input: z.object({ path: FilePath, content: z.string() }),
  describe: ({ path }) => ({ kind: "edit", verb: "Write", paths: pathList(path) }),
  effect: ({ path }, { run }) => writesPath(path, run),
  ...changesFiles((edit) => edit.prepareWrite),
});

const EditInput = z.object({
  path: FilePath,
  old_string: z.string().min(1, "must not be empty. To create a file, use write"),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});
export type EditInput = z.infer<typeof EditInput>;

const editTool = defineTool({
  name: "edit",
  description:
    "Replace literal text in a file. old_string must match exactly, without read's line numbers, and only once unless replace_all.",
  input: EditInput,
  describe: ({ path }) => ({ kind: "edit", verb: "Edit", paths: pathList(path) }),
  offered: ({ model }) => model.editTool === "edit",
  effect: ({ path }, { run }) => writesPath(path, run),
  ...changesFiles((edit) => edit.prepareEdit),
});

const PATCH_FORMAT = `Change files with a patch, all or nothing:
*** Begin Patch
*** Add File: path
+line
*** Delete File: path
*** Update File: path
*** Move to: path (optional)
@@ enclosing line (optional)
 context, about 3 lines
-old
+new
*** End Patch`;

const applyPatchTool = defineTool({
  name: "apply_patch",
  description: PATCH_FORMAT,
  input: z.object({ patch: z.string() }),
  describe: ({ patch }) => ({
    kind: "edit",
    verb: "Edit",
    paths: patch?.match(/(?<=^\*\*\* \w{3,6} File: ).+/gm) ?? [],
  }),
  offered: ({ model }) => model.editTool === "apply_patch",
  effect: async ({ patch }, { run }) => (await import("./edit.ts")).patchEffect(patch, run),
  ...changesFiles((edit) => edit.preparePatch),
});

export const FILE_TOOLS = [
  withRealNameNote(readTool),
  withRealNameNote(lsTool),
  withRealNameNote(grepTool),
  withRealNameNote(findTool),
  withRealNameNote(writeTool),
  withRealNameNote(editTool),
  applyPatchTool,
];

/** The preview and the run prepare their changes with the same function, so what is approved is what is done. */
function changesFiles<Input>(
  pick: (edit: typeof import("./edit.ts")) => (input: Input, context: ToolContext) => ChangeSet,
): Pick<Tool<Input>, "preview" | "run"> {
  const load = () => Promise.all([import("./edit.ts").then(pick), import("./change.ts")]);
  return {
    async preview(input, context) {
      const [prepare, { previewChanges }] = await load();
      return previewChanges(() => prepare(input, context), context);
    },
    async run(input, context) {
      const [prepare, { applyChanges }] = await load();
      return applyChanges(prepare(input, context), context);
    },
  };
}

/** Starts the tool's result with the real name, where its `path` only looked like that. */
function withRealNameNote<Input extends { path?: string | undefined }>(tool: Tool<Input>): Tool<Input> {
  return {
    ...tool,
    async run(input, context) {
      const note = realNameNote(input.path ?? ".", context.run);
      if (!note) return tool.run(input, context);
      const line = `[${cutMiddle(note, Math.floor(context.maxChars / 3))}]\n`;
      const output = await tool.run(input, { ...context, maxChars: context.maxChars - line.length });
      return { ...output, text: line + output.text };
    },
  };
}
