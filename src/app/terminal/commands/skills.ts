import type { Tab } from "../command.ts";
import { skillsPage } from "../pages/skills.ts";

export const command: Tab = { page: skillsPage };
