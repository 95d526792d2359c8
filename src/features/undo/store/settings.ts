/** The `undo` section of config.json, with its defaults. */
import type { UserConfig } from "../../../runtime/config.ts";

export const MEGABYTE = 1_000_000;

export function undoSettings({ undo }: UserConfig) {
  const { enabled = true, maxFileMegabytes = 10, keepMegabytes = 2_000, keepDays = 14 } = undo ?? {};
  return { enabled, maxFileMegabytes, keepMegabytes, keepDays };
}

export type UndoSettings = ReturnType<typeof undoSettings>;
