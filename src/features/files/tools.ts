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
  details:
    "Reads a file of any size, in pages. Text that is not UTF-8 is shown with `�` for the bytes that cannot be read, and a binary or UTF-16 file gives only a notice. A PDF is read as text with its filled form fields, but there is no OCR, and one that needs a password is an error. A Jupyter notebook is shown as its cells and their outputs. Images may be PNG, JPEG, GIF, WebP or BMP, and on macOS also HEIC, AVIF or TIFF. Reading a hidden path needs your approval.",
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
  details: "Lists one folder, without its hidden paths. `offset` counts entries from 1.",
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
  details:
    "Searches the contents of files with ripgrep, which is inside the executable and reads no configuration. The pattern is a Rust regular expression, or PCRE2 if it needs look-around or backreferences, and it matches within one line. It skips binary files, and all that `find` skips.",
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
  details:
    "Lists the files that match a glob, dotfiles included. A leading `!` inverts the glob, and brackets need no escapes. It always skips `.git`, symlinks and hidden paths. It skips what `.gitignore`, `.ignore` and `.rgignore` name, unless `include_ignored` is set.",
  description:
    "Find files by glob: *.ts matches names at any depth, src/**/*.ts paths. Skips what git ignores, unless include_ignored.",
  input: FindInput,
  describe: ({ pattern, path }) => ({ kind: "search", verb: "Find", subject: pattern, paths: pathList(path) }),
  effect: (input, { run }) => searchesPath(splitGlob(input, run).path, run),
  run: async (input, context) => (await import("./search.ts")).findFiles(input, context),
});

const writeTool = defineTool({
  name: "write",
  details:
    "Creates or replaces a file. If the model has read the file, its line endings and byte order mark are kept. If someone else has changed the file since the model read it, this and every other change is refused until the model reads it again.",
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
  details:
    "Replaces text in a file or in a notebook's cells. It keeps the file's line endings, byte order mark, mode and owner, but not its extended attributes or ACLs. If the text is not found, the result gives the likely cause and the nearest lines. OpenAI's models get `apply_patch` in its place.",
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
  details:
    "Adds, changes, moves and deletes several files in one call. If one change fails, all the files are put back. A hunk that fits in two places is refused. OpenAI's models get this tool in place of `edit`, whoever serves them.",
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
