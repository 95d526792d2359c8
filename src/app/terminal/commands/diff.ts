import type { Tab } from "../command.ts";
import { diffPage, runDiffPage } from "../pages/diff.ts";

export const command: Tab = { page: diffPage, pageFor: ({ client }, runId) => runDiffPage(client, runId) };
