/** Turns the defaults, `sandbox.hide` and `sandbox.reveal` into a run's hidden paths. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { coversAny, hasWildcard, spellOut } from "../../lib/globs.ts";
import { isWithin, realPath } from "../../lib/paths.ts";
import type { Boundary, Workspace } from "../../protocol/run-config.ts";
import type { UserConfig } from "../../runtime/config.ts";
import { filesWithCredentials } from "../registries.ts";
import { credentialFiles } from "./credential-files.ts";

export type Hiding = Pick<Boundary, "hidden" | "hiddenGlobs" | "revealed" | "registryFiles">;

/** `path` must be real. */
export const hides = ({ hidden, hiddenGlobs, revealed }: Hiding, path: string) =>
  (hidden.some((at) => isWithin(path, at)) || coversAny(hiddenGlobs, path)) && !coversAny(revealed, path);

/** Absolute, and real as far as the first wildcard. */
function anchored(patterns: string[], roots: string[]): string[] {
  const all = patterns.flatMap(spellOut).flatMap((pattern) => {
    const names = pattern.replace(/(\/\*\*)*\/*$/, "").split("/");
    const first = names.findIndex(hasWildcard);
    const fixed = first < 0 ? names : names.slice(0, first);
    const start = fixed.length === 0 ? "." : fixed.join("/") || "/";
    const rest = names.slice(fixed.length).filter((name, at, all) => name !== "**" || all[at + 1] !== "**");
    return roots.map((root) => join(realPath(start, root), ...rest));
  });
  return [...new Set(all)];
}

/** Every launch resolves the defaults, of which most do not exist. So each folder is looked at once. */
function realPaths(paths: string[]): string[] {
  const known = new Map([["", { real: "", exists: true }]]);
  function resolve(path: string): { real: string; exists: boolean } {
    const slash = path.lastIndexOf("/");
    const folder = known.getOrInsertComputed(path.slice(0, slash), resolve);
    const exists = folder.exists && existsSync(path);
    return { real: exists ? realPath(path) : folder.real + path.slice(slash), exists };
  }
  return paths.map((path) => resolve(path).real);
}

export function drawHiding({ hide, reveal }: UserConfig["sandbox"], workspaces: Workspace[]): Hiding {
  // A worktree's main checkout has the same files.
  const roots = workspaces.flatMap(({ root, git }) =>
    git && git.dir !== git.commonDir && basename(git.commonDir) === ".git" ? [root, dirname(git.commonDir)] : root,
  );
  const [own, revealed] = [anchored(hide, roots), anchored(reveal, roots)];
  const chosen = { hidden: own.filter((path) => !hasWildcard(path)), hiddenGlobs: own.filter(hasWildcard) };
  const registryFiles = filesWithCredentials(process.env).filter(
    (path) => !hides(chosen, path) && !coversAny(revealed, path),
  );
  // People link a history to /dev/null to turn it off.
  const defaults = realPaths(credentialFiles(homedir(), process.env)).filter((path) => !isWithin(path, "/dev"));
  return {
    hidden: [...new Set([...defaults, ...registryFiles, ...chosen.hidden])].filter(
      (path) => !coversAny(revealed, path),
    ),
    hiddenGlobs: chosen.hiddenGlobs,
    revealed,
    registryFiles,
  };
}
