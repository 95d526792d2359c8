import type { Feature } from "../../runtime/feature.ts";
import { releaseServers, serversAt, stopOutdated } from "./registry.ts";
import { mcpCallTool, mcpSearchTool } from "./tools.ts";

export const mcp = {
  id: "mcp",
  optional: true,
  description: "Tools, resources and prompts from MCP servers",
  tools: [mcpSearchTool, mcpCallTool],
  methods: { mcp: () => import("./methods.ts") },
  subcommands: { mcp: () => import("./cli.ts") },
  slashCommands: {
    mcp: {
      order: 250,
      tabGroup: "extensions",
      aliases: ["connections"],
      description: "Show MCP servers and their tools",
      details:
        "The page shows where each server is declared, its state and its problems. Enter tests a server, Ctrl+Y signs in or out, Ctrl+E edits it, and Ctrl+X removes it.",
    },
  },
  terminal: () => import("./terminal.ts"),
  needsTrust: (project) => serversAt(project)?.needsTrust,
  foundFiles: (project) => serversAt(project)?.foundFiles(),
  attach(run) {
    // A run that xagent starts for itself has no servers.
    if (run.config.kind !== "main" || run.task === "call") return undefined;
    const servers = serversAt(run.project);
    return {
      sections: () => (run.config.tools.includes(mcpCallTool.name) && servers?.sections()) || [],
      onStart() {
        if (run.parent) return;
        servers?.report(run);
        stopOutdated(servers?.usable ?? [], run.project);
      },
      // An attempt's servers work in its copy, which is about to go.
      onEnd: () => (run.config.subagent?.depth === 0 ? stopOutdated([], run.project) : undefined),
    };
  },
  release: releaseServers,
} satisfies Feature;
