import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const browserConfig = configKey("browser", () =>
  section({
    path: z.string().trim().min(1).optional(),
    args: z
      .array(
        z
          .string()
          .regex(
            /^--(?!remote-debugging|user-data-dir)/,
            "must be a --flag, and not one that opens a port or names a profile",
          ),
      )
      .optional(),
    timeoutSeconds: z.number().min(1).max(600).optional(),
  }),
);
