import * as z from "zod";
import { configKey } from "../../runtime/config.ts";

export const untilKey = configKey("until", () => z.string().max(10_000));
export const protectKey = configKey("protect", () => z.array(z.string()).max(100));
// Timers overflow at about 24 days.
export const untilSecondsKey = configKey("untilSeconds", () => z.number().positive().max(2_000_000));
export const verifyReminderKey = configKey("verifyReminder", () => z.boolean());
