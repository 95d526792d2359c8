/** Where servers are declared. */
import { readFileSync } from "node:fs";
import { tryOr } from "../../lib/errors.ts";
import { isFile } from "../../lib/paths.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { homeLocations, nestedLocations } from "../other-agents/index.ts";

export const SERVER_FILES: DeclarationPaths = {
  home: "mcp.json",
  project: ".mcp.json",
  plugin: ["mcp.json", ".mcp.json"],
  key: "mcpServers",
};

/**
 * Those of other agents' files that may declare a server. Everybody who has used those agents has the files, and
 * .claude.json can be megabytes. So they are searched first, which is far quicker than parsing them.
 */
export const otherAgentsFiles = (project: ProjectContext) =>
  [...homeLocations(project, "servers"), ...nestedLocations(project, "config")].filter(
    ({ path, source }) =>
      source === "project" ||
      tryOr(
        () => isFile(path) && /"mcpServers"\s*:\s*\{\s*[^\s}]|mcp_servers/.test(readFileSync(path, "latin1")),
        true,
      ),
  );

/** By session: the servers that its client brought. They are never stored, since they carry secrets. */
export const attached = new Map<string, JsonObject>();
