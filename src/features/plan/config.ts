import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const planConfig = configKey("plan", () => section({ shell: z.boolean().optional() }));
