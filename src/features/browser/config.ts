import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const TIMEOUT_SECONDS = 20;

export const browserConfig = configKey("browser", () =>
  section({
    path: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe("The browser's program. Without it, xagent uses the first that it finds."),
    args: z
      .array(
        z
          .string()
          .regex(
            /^--(?!remote-debugging|user-data-dir)/,
            "must be a --flag, and not one that opens a port or names a profile",
          ),
      )
      .optional()
      .describe("More flags for the browser. `--proxy-server=<url>` is used in place of `HTTPS_PROXY`."),
    timeoutSeconds: z.number().min(1).max(600).optional().meta({
      description:
        "A page load that takes longer is stopped. If a page does not answer for this long, its browser is closed.",
      default: TIMEOUT_SECONDS,
    }),
  }).describe("The browser that the agent drives, after `xagent plugins enable browser`."),
);
