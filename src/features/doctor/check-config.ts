import { existsSync } from "node:fs";
import { allProviders } from "../../providers/providers.ts";
import { configPath } from "../../runtime/config.ts";
import type { Check } from "./check.ts";

export const checkConfig: Check = (services) => {
  const path = configPath(services.home);
  // This also reads the variables that hold their addresses.
  allProviders(services.userConfig(), services.env);
  return { status: "ok", summary: existsSync(path) ? `${path} is valid.` : `There is no ${path}; the defaults apply.` };
};
