import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const planConfig = configKey("plan", () =>
  section({
    shell: z
      .boolean()
      .optional()
      .meta({ description: "Whether the model may run read-only commands while it plans.", default: true }),
  }).describe("Plan mode, in which the model researches and changes nothing."),
);
