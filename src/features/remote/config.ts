import * as z from "zod";
import { section } from "../../lib/json.ts";
import { configKey } from "../../runtime/config.ts";

export const remoteConfig = configKey("remote", () => section({ bind: z.string().optional() }));
