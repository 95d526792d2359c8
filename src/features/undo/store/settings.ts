/** The `undo` section of config.json, with its defaults. */
import * as z from "zod";
import { section } from "../../../lib/json.ts";
import { configKey, type UserConfig } from "../../../runtime/config.ts";

export const MEGABYTE = 1_000_000;

const DEFAULTS = { enabled: true, maxFileMegabytes: 10, keepMegabytes: 2_000, keepDays: 14 };

export const undoConfig = configKey("undo", () =>
  section({
    enabled: z.boolean().optional().meta({
      description: "Whether changes are recorded. With `false`, no run can be undone.",
      default: DEFAULTS.enabled,
    }),
    maxFileMegabytes: z.number().positive().max(32).optional().meta({
      description: "When a command changes a larger file, xagent does not read or copy that file. The most is 32.",
      default: DEFAULTS.maxFileMegabytes,
    }),
    keepMegabytes: z.number().positive().optional().meta({
      description:
        "The most disk space that the records may take. The oldest runs make room. If there is still none, new content is not kept.",
      default: DEFAULTS.keepMegabytes,
    }),
    keepDays: z
      .number()
      .positive()
      .optional()
      .meta({ description: "The records of runs that are older than this are deleted.", default: DEFAULTS.keepDays }),
  }).describe("What xagent records so that you can undo a run."),
);

export type UndoSettings = typeof DEFAULTS;

/** JSON has no `undefined`, so no key of the file can blank a default. */
export const undoSettings = (config: UserConfig) => ({ ...DEFAULTS, ...undoConfig.read(config) }) as UndoSettings;
