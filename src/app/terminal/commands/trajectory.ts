import type { Tab } from "../command.ts";
import { eventsPage } from "../pages/run-events.ts";
import { trajectoryPage } from "../pages/trajectory.ts";

export const command: Tab = { page: trajectoryPage, pageFor: ({ client }, runId) => eventsPage(client, runId) };
