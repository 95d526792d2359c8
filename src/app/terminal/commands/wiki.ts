import type { Tab } from "../command.ts";
import { wikiPage } from "../pages/wiki.ts";

export const command: Tab = { page: wikiPage };
