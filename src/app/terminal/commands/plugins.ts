import type { Tab } from "../command.ts";
import { pluginsPage } from "../pages/plugins.ts";

export const command: Tab = { page: pluginsPage };
