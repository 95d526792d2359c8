import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

/** Long enough for a person who is at the screen to answer first. */
export const AFTER_SECONDS = 20;

export const notifyConfig = configKey("notify", () =>
  section({
    url: z
      .url({ protocol: /^https?$/, error: "must be a URL such as https://ntfy.example.com/my-topic" })
      .optional()
      .describe(
        "A URL that gets one JSON POST, in a form that ntfy and the webhooks of Slack, Mattermost and Discord accept. A `user:password@` in it is sent as basic authentication.",
      ),
    command: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe(
        "A command to run outside the sandbox. It gets `$XAGENT_TITLE` and `$XAGENT_MESSAGE`, and the notification as JSON on stdin.",
      ),
    afterSeconds: z.number().min(0).max(86_400).optional().meta({
      description: "How many seconds a run waits for your answer before you are told.",
      default: AFTER_SECONDS,
    }),
  })
    .refine(({ url, command }) => !url !== !command, "needs either url or command")
    .describe("Tells you when a run needs you, or ends while nobody is watching it. Set either `url` or `command`."),
);
