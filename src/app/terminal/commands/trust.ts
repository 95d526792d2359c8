import type { Tab } from "../command.ts";
import { trustPage } from "../pages/trust.ts";

export const command: Tab = { page: trustPage };
