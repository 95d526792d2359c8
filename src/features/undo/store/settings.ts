/** The `undo` section of config.json, with its defaults. */
import * as z from "zod";
import { section } from "../../../lib/json.ts";
import { configKey, type UserConfig } from "../../../runtime/config.ts";

export const MEGABYTE = 1_000_000;

export const undoConfig = configKey("undo", () =>
  section({
    enabled: z.boolean().optional(),
    maxFileMegabytes: z.number().positive().max(32).optional(),
    keepMegabytes: z.number().positive().optional(),
    keepDays: z.number().positive().optional(),
  }),
);

export function undoSettings(config: UserConfig) {
  const { enabled = true, maxFileMegabytes = 10, keepMegabytes = 2_000, keepDays = 14 } = undoConfig.read(config) ?? {};
  return { enabled, maxFileMegabytes, keepMegabytes, keepDays };
}

export type UndoSettings = ReturnType<typeof undoSettings>;
