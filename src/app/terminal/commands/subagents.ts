import type { Tab } from "../command.ts";
import { subagentsPage } from "../pages/subagents.ts";

export const command: Tab = { page: subagentsPage };
