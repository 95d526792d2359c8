import type { Tab } from "../command.ts";
import { variantsPage } from "../pages/variants.ts";

export const command: Tab = { page: variantsPage };
