import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const notifyConfig = configKey("notify", () =>
  section({
    url: z.url({ protocol: /^https?$/, error: "must be a URL such as https://ntfy.example.com/my-topic" }).optional(),
    command: z.string().trim().min(1).optional(),
    afterSeconds: z.number().min(0).max(86_400).optional(),
  }).refine(({ url, command }) => !url !== !command, "needs either url or command"),
);
