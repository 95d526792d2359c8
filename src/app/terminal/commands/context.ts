import type { Tab } from "../command.ts";
import { contextPage } from "../pages/context.ts";

export const command: Tab = { page: contextPage };
