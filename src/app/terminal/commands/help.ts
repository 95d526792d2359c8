import type { Tab } from "../command.ts";
import { helpPage } from "../pages/help.ts";

export const command: Tab = { page: helpPage };
