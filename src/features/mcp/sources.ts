/** Where servers are declared. */
import type { JsonObject } from "../../protocol/run-config.ts";
import type { DeclarationPaths } from "../../runtime/project.ts";

export const SERVER_FILES: DeclarationPaths = {
  home: "mcp.json",
  project: ".mcp.json",
  plugin: ["mcp.json", ".mcp.json"],
  key: "mcpServers",
};

/** By session: the servers that its client brought. They are never stored, since they carry secrets. */
export const attached = new Map<string, JsonObject>();
