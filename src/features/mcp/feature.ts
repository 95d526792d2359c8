import type { Feature } from "../../runtime/feature.ts";
import { projectContextOf } from "../../runtime/project.ts";
import type { Run } from "../../runtime/run/run.ts";
import { running } from "./running.ts";
import { serversAt } from "./servers-at.ts";
import { mcpCallTool, mcpSearchTool } from "./tools.ts";

/** A run that xagent starts for itself has no servers. */
const serversOf = (run: Run) => (run.config.kind === "main" ? serversAt(projectContextOf(run)) : undefined);

export const mcp = {
  id: "mcp",
  optional: true,
  description: "Tools, resources and prompts from MCP servers",
  tools: [mcpSearchTool, mcpCallTool],
  methods: { mcp: () => import("./methods.ts") },
  needsTrust: (site) => serversAt(site)?.needsTrust,
  sections: (run) => (run.config.tools.includes(mcpCallTool.name) && serversOf(run)?.sections()) || [],
  atStart(run) {
    if (run.parentRunId || run.config.kind !== "main") return;
    serversOf(run)?.report(run);
    running.stopAllBut(serversOf(run)?.usable ?? [], projectContextOf(run));
  },
  release: (sessionId) => running.release(sessionId),
} satisfies Feature;
