import * as z from "zod";
import { configKey } from "../../runtime/config.ts";

export const DEFAULT_SECONDS = 600;

export const untilKey = configKey("until", () =>
  z
    .string()
    .max(10_000)
    .describe(
      "The check of every run: a command that must pass before the run can finish. `--until` replaces it, and `--no-until` leaves it out.",
    ),
);
export const protectKey = configKey("protect", () =>
  z
    .array(z.string())
    .max(100)
    .describe("Globs of files that no run may change, such as your tests. `--protect` adds more."),
);
// Timers overflow at about 24 days.
export const untilSecondsKey = configKey("untilSeconds", () =>
  z.number().positive().max(2_000_000).meta({
    description:
      "A check that takes more than this many seconds fails. It fails sooner if `limits.minutes` or `limits.toolStallSeconds` leaves less time.",
    default: DEFAULT_SECONDS,
  }),
);
export const verifyReminderKey = configKey("verifyReminder", () =>
  z.boolean().meta({
    description:
      "Whether the model is reminded to test its work when a run has no check, and it has edited files but run no command. The reminder costs one more request.",
    default: true,
  }),
);
