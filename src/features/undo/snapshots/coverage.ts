/** What a scan of one workspace takes in, and how long content is kept. */
import { relative } from "node:path";
import { coversAny } from "../../../lib/globs.ts";
import type { Env } from "../../../lib/home.ts";
import { isWithin } from "../../../lib/paths.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import type { UserConfig } from "../../../runtime/config.ts";
import { globalPatterns } from "./ignored.ts";

export const MEGABYTE = 1_000_000;
export const MAX_ENTRIES = 500_000;

export function undoSettings({ undo }: UserConfig) {
  const { enabled = true, maxFileMegabytes = 10, keepMegabytes = 2_000, keepDays = 14 } = undo ?? {};
  return { enabled, maxFileMegabytes, keepMegabytes, keepDays };
}
export type UndoSettings = ReturnType<typeof undoSettings>;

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
  if ([...secrets, ...hidden].some((path) => isWithin(root, path))) throw new Error("The workspace is a hidden path.");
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

/** The session value that marks a run whose changes were not all recorded. It says why, or is empty if undo was off. */
export const unrecordedKey = (runId: string) => `undo-off:${runId}`;
