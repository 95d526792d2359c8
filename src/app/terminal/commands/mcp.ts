import type { Tab } from "../command.ts";
import { mcpPage } from "../pages/mcp.ts";

export const command: Tab = { page: mcpPage };
