import type { Tab } from "../command.ts";
import { annotationsPage } from "../pages/annotations.ts";

export const command: Tab = { page: annotationsPage };
