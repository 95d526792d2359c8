import type { Boundary } from "../../protocol/run-config.ts";
import { mayDeclare, type ProjectContext } from "../../runtime/project.ts";
import type { Servers } from "./servers.ts";
import { attached, LAYOUT } from "./sources.ts";

/** By the boundary, which a run hands on to its children and its later slices: they keep the servers that it read. */
const pinned = new WeakMap<Boundary, Servers | undefined>();

function readServers(site: ProjectContext, inherits?: Servers): Servers {
  const { Servers }: typeof import("./servers.ts") = require("./servers.ts");
  return new Servers(site, inherits);
}

/** Every launch calls this, so the code that reads servers is loaded only where one may be declared. */
export function serversAt(site: ProjectContext) {
  const servers = pinned.getOrInsertComputed(site.boundary, () =>
    mayDeclare(site, LAYOUT) || attached.has(site.sessionId ?? "") ? readServers(site) : undefined,
  );
  return servers && servers.site.plugins !== site.plugins ? readServers(site, servers) : servers;
}

export const allServersAt = (site: ProjectContext) => serversAt(site) ?? readServers(site);
