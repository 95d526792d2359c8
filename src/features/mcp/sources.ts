import type { JsonObject } from "../../protocol/run-config.ts";
import type { Layout } from "../../runtime/project.ts";

export const LAYOUT: Layout = {
  home: "mcp.json",
  project: ".mcp.json",
  plugin: ["mcp.json", ".mcp.json"],
  key: "mcpServers",
};

/** By session: the servers that its client brought. They are never stored, since they carry secrets. */
export const attached = new Map<string, JsonObject>();
