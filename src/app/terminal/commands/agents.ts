import type { Tab } from "../command.ts";
import { agentsPage } from "../pages/agents.ts";

export const command: Tab = { page: agentsPage };
