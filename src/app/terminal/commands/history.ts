import type { Tab } from "../command.ts";
import { historyPage } from "../pages/history.ts";

export const command: Tab = { page: historyPage };
