import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const remoteConfig = configKey("remote", () =>
  section({
    bind: z
      .string()
      .optional()
      .describe(
        "The private or loopback address to listen on. Without it, xagent uses your Tailscale address, or else that of your local network.",
      ),
  }).describe("Remote control from a phone."),
);
