import type { Feature } from "../../core/feature.ts";
import type { Run } from "../../core/run/run.ts";
import { siteOf } from "../../core/trust/site.ts";
import { running } from "./running.ts";
import { serversAt } from "./servers-at.ts";
import { mcpCallTool, mcpSearchTool } from "./tools.ts";

/** A run that xagent starts for itself has no servers. */
const serversOf = (run: Run) => (run.pins.kind === "main" ? serversAt(siteOf(run)) : undefined);

export const mcp = {
  id: "mcp",
  optional: true,
  description: "Tools, resources and prompts from MCP servers",
  tools: [mcpSearchTool, mcpCallTool],
  methods: {
    "mcp.list": () => import("./list.ts"),
    "mcp.add": () => import("./add.ts"),
    "mcp.remove": () => import("./remove.ts"),
    "mcp.test": () => import("./test-server.ts"),
    "mcp.attach": () => import("./attach.ts"),
    "mcp.login": () => import("./login.ts"),
    "mcp.finishLogin": () => import("./finish-login.ts"),
    "mcp.logout": () => import("./logout.ts"),
  },
  needsTrust: (site) => serversAt(site)?.needsTrust,
  sections: (run) => (run.pins.tools.includes(mcpCallTool.name) && serversOf(run)?.sections()) || [],
  atStart(run) {
    if (run.parentRunId || run.pins.kind !== "main") return;
    serversOf(run)?.report(run);
    running.stopAllBut(serversOf(run)?.usable ?? [], siteOf(run));
  },
  release: (sessionId) => running.release(sessionId),
} satisfies Feature;
