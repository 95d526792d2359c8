/**
 * The files under a search's root. ripgrep walks by path, so a link swapped in could lead it anywhere: what it names
 * is only a candidate, and each is confirmed without following links before anything of it is shown.
 */

import { accessSync, constants, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fileError } from "../../lib/files/errors.ts";
import { Folders } from "../../lib/files/folder.ts";
import { reachesInto } from "../../lib/globs.ts";
import { expandTilde, isWithin } from "../../lib/paths.ts";
import { linesThatFit } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { asModelSees, foldersSeenAs, isSeenByCommands } from "../../sandbox/scratch.ts";
import { plainName } from "./confusables.ts";
import { FOOTER_CHARS } from "./page.ts";
import { displayPath, escapeName } from "./paths.ts";
import { ripgrep } from "./ripgrep.ts";

const MAX_FILES = 2_000;
const MAX_SECONDS = 60;
/** Not files, and /proc holds the environment of every process. */
const KERNEL_FOLDERS = ["/proc", "/sys", "/dev"];

interface FileSearch {
  root: string;
  glob: string | undefined;
  includeIgnored: boolean | undefined;
  deadline: AbortSignal;
}

export interface FoundFiles {
  /** Sorted. */
  paths: string[];
  /** What the model should know about what is missing. */
  omission?: string | undefined;
}

export const searchDeadline = () => AbortSignal.timeout(MAX_SECONDS * 1000);
export const OUT_OF_TIME = `The search was stopped after ${MAX_SECONDS} s. Narrow the path.`;

export function isFolderToSearch(root: string): boolean {
  try {
    if (!statSync(root).isDirectory()) return false;
    using folders = new Folders();
    folders.reach(root);
    accessSync(root, constants.R_OK | constants.X_OK);
    return true;
  } catch (error) {
    throw fileError(error, root);
  }
}

/** `selection` holds ripgrep's arguments for which files to name. */
export async function walkFiles(run: Run, search: FileSearch, selection: string[]): Promise<FoundFiles> {
  const roots = foldersSeenAs(search.root, run);
  const found = await Promise.all(roots.map((root) => walkFolder(run, { ...search, root }, selection)));
  // The session's /tmp may itself lie in the person's.
  return {
    paths: [...new Set(found.flatMap(({ paths }) => paths))].sort(),
    omission: found.find(({ omission }) => omission)?.omission,
  };
}

async function walkFolder(run: Run, search: FileSearch, selection: string[]): Promise<FoundFiles> {
  const { root, glob, includeIgnored, deadline } = search;
  const { sandbox } = run.config;
  if (isWithin(root, "/proc")) throw new Error("Folders under /proc are not searched. Use ls and read.");
  // The model's glob is not ripgrep's to apply: there it would override these, and the ignore files too.
  const isWanted = glob ? globMatcher(glob, root, run) : () => true;
  const skipped = [...sandbox.secrets, ...sandbox.hidden, ...KERNEL_FOLDERS]
    .filter((path) => path !== root && isWithin(path, root))
    .filter((path) => !sandbox.hidden.includes(path) || !sandbox.revealed?.some((glob) => reachesInto(glob, path)))
    .map((path) => `--glob=!/${relative(root, path).replace(/[\\*?[\]{} ]/g, "\\$&")}`);
  const args = ["--hidden", "--null", "--glob=!.git", ...skipped, ...(includeIgnored ? ["--no-ignore"] : [])];

  const paths: string[] = [];
  const omissions = new Set<string>();
  const onSkipped = () => omissions.add("Some files were unreadable, or too costly for the pattern.");
  const call = { args: [...args, ...selection, "."], cwd: root, separator: "\0", deadline, onSkipped };
  for await (const name of ripgrep(run, call)) {
    const path = join(root, name);
    if (!isWanted(path) || isHidden(sandbox, path) || !isSeenByCommands(path, run)) continue;
    if (paths.length === MAX_FILES) {
      omissions.add(`The search was stopped at ${MAX_FILES} files. Narrow the pattern or the path.`);
      break;
    }
    if (isReallyThere(path)) paths.push(path);
    else if (name.includes("\uFFFD")) omissions.add("Files whose names are not UTF-8 were left out.");
  }
  return { paths, omission: deadline.aborted ? OUT_OF_TIME : [...omissions].join(" ") };
}

function isReallyThere(path: string): boolean {
  try {
    using folders = new Folders();
    return folders.reach(dirname(path)).entry(basename(path)) !== undefined;
  } catch {
    return false;
  }
}

/** Without a slash a glob is for names. With one it is for paths: from the root, or as results show them. */
function globMatcher(pattern: string, root: string, run: Run): (path: string) => boolean {
  const isNegated = pattern.startsWith("!");
  const positive = expandTilde(pattern.slice(isNegated ? 1 : 0));
  const glob = positive.replace(/^\.\//, "").replace(/\/$/, "/**");
  const asWritten = new Bun.Glob(glob);
  const variants = variantsOf(plainName(glob)).map((variant) => new Bun.Glob(variant));
  const matches = (form: string) => asWritten.match(form) || variants.some((variant) => variant.match(plainName(form)));
  const forms = (path: string) =>
    !positive.includes("/")
      ? [basename(path)]
      : positive.startsWith("/")
        ? [path, asModelSees(path, run)]
        : [relative(root, path), displayPath(path, run)];
  return (path) => forms(path).some(matches) !== isNegated;
}

/** Routers and templates put brackets and braces in names, as in app/[id]/page.tsx, so each may stand for itself. */
function variantsOf(glob: string): string[] {
  const escaping = (special: RegExp) =>
    glob.replace(special, (text) => (text.startsWith("\\") ? text : text.replace(/[[\]{}]/g, "\\$&")));
  // Braces around a comma are still a choice in the second variant, as in app/[id]/*.{ts,tsx}.
  return [...new Set([glob, escaping(/\\.|[[\]]|\{\{[^{},]*\}\}|\{[^{},]*\}/g), escaping(/\\.|[[\]{}]/g)])];
}

export function listPaths({ paths, omission }: FoundFiles, none: string, { run, maxChars }: ToolContext): string {
  const lines = linesThatFit(
    paths.map((path) => escapeName(displayPath(path, run))),
    maxChars - FOOTER_CHARS,
  );
  const left = paths.length - lines.length;
  if (paths.length === 0) lines.push(none);
  if (left > 0) lines.push(`[${left} more. ${omission || "Narrow the pattern or the path."}]`);
  else if (omission) lines.push(`[${omission}]`);
  return lines.join("\n");
}

export const nothingFound = (what: string, { includeIgnored }: FileSearch) =>
  `No ${what}. Symlinks ${includeIgnored ? "" : "and files that git ignores "}were skipped.`;
