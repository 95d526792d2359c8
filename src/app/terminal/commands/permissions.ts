import type { Tab } from "../command.ts";
import { permissionsPage } from "../pages/permissions.ts";

export const command: Tab = { page: permissionsPage };
