/** Where servers are declared. */
import { mayContain } from "../../lib/json.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { codexConfigs, homeLocations, type Location, type SettingsFile } from "../other-agents/index.ts";

export const SERVER_FILES: DeclarationPaths = {
  home: "mcp.json",
  project: ".mcp.json",
  plugin: ["mcp.json", ".mcp.json"],
  key: "mcpServers",
};

/** Those of other agents' files that may declare a server. */
export const otherAgentsFiles = (project: ProjectContext): (Location | SettingsFile)[] => [
  ...homeLocations(project, "servers").filter(({ path }) => namesServer(path)),
  ...codexConfigs(project).filter(({ json, problem }) => problem || json.mcp_servers),
];

/** Claude Code keeps caches and the state of every project in the same file. */
export const MAX_CLAUDE_BYTES = 200_000_000;

/** Everybody who has used Claude Code has .claude.json, and it can be megabytes. A search is far quicker than parsing. */
const namesServer = (path: string) => mayContain(path, /"mcpServers"\s*:\s*\{\s*[^\s}]/, MAX_CLAUDE_BYTES);

/** By session: the servers that its client brought. They are never stored, since they carry secrets. */
export const attached = new Map<string, JsonObject>();
