/** The servers that this process has started or reached. */
import type { ProjectContext } from "../../runtime/project.ts";
import type { Connection } from "./connection.ts";
import type { Server } from "./servers.ts";
import { attached } from "./sources.ts";

/** The sessions of one workspace share a server. */
const connections = new Map<string, Connection>();

async function stop(which: (connection: Connection) => boolean) {
  const chosen = [...connections].filter(([, connection]) => which(connection));
  for (const [key] of chosen) connections.delete(key);
  await Promise.all(chosen.map(([, connection]) => connection.close()));
}

export const running = {
  connections,

  /** Stops what has been removed, changed or distrusted since it started. */
  stopAllBut(wanted: Server[], { boundary, sessionId }: ProjectContext) {
    void stop(({ server, site, isBusy }) => {
      const isHere = site.boundary.root === boundary.root && (server.origin || site.sessionId === sessionId);
      return !!isHere && !isBusy && !wanted.some(({ key }) => key === server.key);
    });
  },

  release(sessionId?: string) {
    if (sessionId !== undefined) attached.delete(sessionId);
    return stop(({ server, site }) => sessionId === undefined || (!server.origin && site.sessionId === sessionId));
  },
};
