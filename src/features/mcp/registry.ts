import { mayDeclare, type ProjectContext } from "../../runtime/project.ts";
import type { McpConnection } from "./connection.ts";
import type { DeclaredServer, DeclaredServers } from "./servers.ts";
import { attached, otherAgentsFiles, SERVER_FILES } from "./sources.ts";

/** Undefined where no file or client declares a server. */
export function serversAt(project: ProjectContext) {
  const servers = project.once(declaredServers);
  return servers && servers.project.plugins !== project.plugins ? readServers(project, servers) : servers;
}

export const allServersAt = (project: ProjectContext) => serversAt(project) ?? readServers(project);

const declaredServers = (project: ProjectContext) =>
  mayDeclare(project, SERVER_FILES) ||
  project.once(otherAgentsFiles).length > 0 ||
  attached.has(project.sessionId ?? "")
    ? readServers(project)
    : undefined;

/** Every launch asks for the servers, and most projects have none. So the code that reads them loads only here. */
function readServers(project: ProjectContext, inherits?: DeclaredServers): DeclaredServers {
  const { DeclaredServers }: typeof import("./servers.ts") = require("./servers.ts");
  return new DeclaredServers(project, inherits);
}

/** The servers that this process has started or reached. The sessions of one workspace share them. */
export const connections = new Map<string, McpConnection>();

/** Stops the servers that have been removed, changed or distrusted since they started. */
export function stopOutdated(wanted: DeclaredServer[], { boundary, sessionId }: ProjectContext) {
  void stop(({ server, project, isBusy }) => {
    const isHere = project.boundary.root === boundary.root && (server.origin || project.sessionId === sessionId);
    return !!isHere && !isBusy && !wanted.some(({ key }) => key === server.key);
  });
}

/** Stops one session's attached servers, or all servers. */
export function releaseServers(sessionId?: string) {
  if (sessionId !== undefined) attached.delete(sessionId);
  return stop(({ server, project }) => sessionId === undefined || (!server.origin && project.sessionId === sessionId));
}

async function stop(which: (connection: McpConnection) => boolean) {
  const chosen = [...connections].filter(([, connection]) => which(connection));
  for (const [key] of chosen) connections.delete(key);
  await Promise.all(chosen.map(([, connection]) => connection.close()));
}
