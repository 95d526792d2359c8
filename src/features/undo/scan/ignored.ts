/** Which paths a scan covers, and which git would ignore. A .gitignore file counts even with no repository. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import ignore, { type Ignore } from "ignore";
import { coversAny } from "../../../lib/globs.ts";
import type { Env } from "../../../lib/home.ts";
import { isFolder, isWithin, isWithinAny, realPath } from "../../../lib/paths.ts";
import { rebuiltPart } from "../../../lib/rebuilt.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import { configValues, findWorkspace, readGitFile } from "../../../sandbox/git/workspace.ts";
import { parentOf } from "../store/entry.ts";
import { MEGABYTE, type UndoSettings } from "../store/settings.ts";
import { asBytes, trackedPaths } from "./git-index.ts";

const patternsIn = (path: string) => new TextDecoder().decode(readGitFile(path));

/** The person's own patterns, which hold in every repository. */
export function globalPatterns(env: Env): string {
  const folder = join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const configs = [join(folder, "config"), join(homedir(), ".gitconfig")].filter((path) => existsSync(path));
  const named = configs.flatMap((path) => configValues(realPath(path), "excludesfile")).at(-1);
  const path = named ? realPath(named, homedir()) : join(folder, "ignore");
  return existsSync(path) ? patternsIn(realPath(path)) : "";
}

export const excludedPatterns = (git: Boundary["git"]) => (git ? patternsIn(join(git.commonDir, "info/exclude")) : "");

/** A nested file's pattern, rewritten to be matched from the top of the repository. */
function fromTop(line: string, folder: string): string {
  if (!folder || /^(#|!?\/?\s*$)/.test(line)) return line;
  const [, negation, pattern = ""] = /^(!?)(.*)$/s.exec(line) ?? [];
  const isAnchored = /\/./s.test(pattern.trimEnd());
  return `${negation}/${folder.replace(/[\\*?[\]]/g, "\\$&")}/${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

interface Rules {
  /** The repository's top, from the workspace's root. */
  top: string;
  patterns: Ignore | undefined;
  isTracked(path: string): boolean;
}

function adding(rules: Rules, text: string, folder: string): Rules {
  if (!text) return rules;
  const lines = text.split(/\r?\n/).map((line) => asBytes(fromTop(line, folder)));
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true });
  return { ...rules, patterns: patterns.add(rules.patterns ?? []).add(lines) };
}

/** Reads each file of rules once, when first needed. */
export function ignoreRules({ root, git }: Pick<Boundary, "root" | "git">, global: string) {
  const known = new Map<string, Rules>();
  const below = (top: string, path: string) => (top ? path.slice(top.length + 1) : path);

  function inherited(folder: string): Rules {
    if (folder && !existsSync(join(root, folder, ".git"))) return rulesIn(parentOf(folder));
    const own = folder ? findWorkspace(join(root, folder)).git : git;
    const none = { top: folder, patterns: undefined, isTracked: trackedPaths(own) };
    return adding(adding(none, global, ""), excludedPatterns(own), "");
  }

  const rulesIn = (folder: string): Rules =>
    known.getOrInsertComputed(folder, () => {
      const outer = inherited(folder);
      return adding(outer, patternsIn(join(root, folder, ".gitignore")), below(outer.top, folder));
    });

  return (path: string, asFolder: boolean): boolean => {
    const { top, patterns, isTracked } = rulesIn(parentOf(path));
    return !!patterns?.ignores(asBytes(below(top, path)) + (asFolder ? "/" : "")) && !isTracked(below(top, path));
  };
}

/** Returns the rebuilt folder or file that a path is, or lies in. */
export function rebuiltRule(root: string, isIgnored: ReturnType<typeof ignoreRules>) {
  return (path: string) => rebuiltPart(path, (part) => isIgnored(part, part !== path || isFolder(join(root, part))));
}

export const MAX_ENTRIES = 500_000;

export interface Coverage extends Pick<Boundary, "root" | "git" | "hiddenGlobs" | "revealed"> {
  /** Paths from the root that are never looked at. */
  hidden: string[];
  globalPatterns: string;
  maxFileBytes: number;
  maxBytes: number;
}

/** `path` is from the root. */
export const isLeftOut = ({ root, hidden, hiddenGlobs, revealed }: Coverage, path: string) =>
  hidden.includes(path) || (coversAny(hiddenGlobs, `${root}/${path}`) && !coversAny(revealed, `${root}/${path}`));

export function coverageOf(boundary: Boundary, settings: UndoSettings, env: Env): Coverage {
  const { root, git, home, secrets, hidden, hiddenGlobs, revealed } = boundary;
  if (isWithinAny(root, [...secrets, ...hidden])) throw new Error("The workspace is a hidden path.");
  return {
    root,
    git,
    hiddenGlobs,
    revealed,
    hidden: [home, ...secrets, ...hidden].filter((path) => isWithin(path, root)).map((path) => relative(root, path)),
    globalPatterns: globalPatterns(env),
    maxFileBytes: settings.maxFileMegabytes * MEGABYTE,
    // Half, so that a workspace's snapshot does not push out every other.
    maxBytes: (settings.keepMegabytes * MEGABYTE) / 2,
  };
}
