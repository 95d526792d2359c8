/** A first pass names the files that match. Their lines then come from files opened here, so never from a hidden one. */

import type { ToolOutput } from "../../agent/tool.ts";
import { openReal } from "../../lib/files/read.ts";
import { describeBinary, isBinary, SNIFF_BYTES } from "../../lib/media/content.ts";
import { counted } from "../../lib/text.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { FOOTER_CHARS } from "./fit.ts";
import { matchingLines } from "./grep-lines.ts";
import { allowedPath } from "./paths.ts";
import type { RipgrepCall } from "./ripgrep-process.ts";
import { type Found, isFolderToSearch, listPaths, nothingFound, OUT_OF_TIME, searchDeadline, walk } from "./walk.ts";

const MAX_LINES = 500;

interface GrepInput {
  pattern: string;
  glob?: string | undefined;
  literal?: boolean | undefined;
  ignore_case?: boolean | undefined;
  context?: number | undefined;
  files_only?: boolean | undefined;
  include_ignored?: boolean | undefined;
}

export async function grepFiles(input: GrepInput, context: ToolContext): Promise<ToolOutput> {
  const root = allowedPath(context);
  const search = { root, glob: input.glob, includeIgnored: input.include_ignored, deadline: searchDeadline() };
  const matching = [
    // "auto" turns to PCRE2 for look-around and backreferences.
    ...["--engine=auto", "--crlf", `--regexp=${input.pattern}`],
    ...(input.literal ? ["--fixed-strings"] : []),
    ...(input.ignore_case ? ["--ignore-case"] : []),
  ];
  const result = (text: string) => ({ text, details: { path: root } });

  const isFolder = isFolderToSearch(root);
  if (!isFolder) {
    using file = openReal(root);
    const start = file.readAt(0, SNIFF_BYTES);
    if (isBinary(start)) return result(`${root} is ${describeBinary(start, file.stats.size)}.`);
  }
  const found = isFolder ? await walk(context.run, search, ["--files-with-matches", ...matching]) : { paths: [root] };
  const hint = /\n|\\n/.test(input.pattern) ? " A match cannot span lines." : "";
  const none = (isFolder ? nothingFound("matches", search) : "No matches.") + hint;
  if (input.files_only && isFolder) return result(listPaths(found, none, context));
  const args = [...matching, `--context=${input.context ?? 0}`];
  return result(await listLines(found, none, { args, deadline: search.deadline }, context));
}

async function listLines(
  { paths, gap }: Found,
  none: string,
  how: Pick<RipgrepCall, "args" | "deadline">,
  context: ToolContext,
) {
  const lines: string[] = [];
  let room = context.maxChars - FOOTER_CHARS;
  for await (const { path, text } of matchingLines(context.run, { ...how, paths, maxChars: room })) {
    room -= text.length + 1;
    if (room < 0 || lines.length === MAX_LINES) {
      const after = paths.length - 1 - paths.indexOf(path);
      const files = `${gap ? "at least " : ""}${counted(after + 1, "file")}`;
      const cut = `[More matches follow, in ${files}. Narrow the pattern, path or glob, or set files_only.]`;
      return [...lines, cut].join("\n");
    }
    lines.push(text);
  }
  if (lines.length === 0) lines.push(none);
  const note = how.deadline.aborted ? OUT_OF_TIME : gap;
  return [...lines, ...(note ? [`[${note}]`] : [])].join("\n");
}
