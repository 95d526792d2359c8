import type { Tab } from "../command.ts";
import { usagePage } from "../pages/usage.ts";

export const command: Tab = { page: usagePage };
