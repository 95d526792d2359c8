import type { ProjectContext } from "../../runtime/project.ts";
import { mayDeclare } from "../trust/index.ts";
import type { Servers } from "./servers.ts";
import { attached, LAYOUT } from "./sources.ts";

function readServers(site: ProjectContext, inherits?: Servers): Servers {
  const { Servers }: typeof import("./servers.ts") = require("./servers.ts");
  return new Servers(site, inherits);
}

const declaredServers = (site: ProjectContext) =>
  mayDeclare(site, LAYOUT) || attached.has(site.sessionId ?? "") ? readServers(site) : undefined;

/** Every launch calls this, so the code that reads servers is loaded only where one may be declared. */
export function serversAt(site: ProjectContext) {
  const servers = site.once(declaredServers);
  return servers && servers.site.plugins !== site.plugins ? readServers(site, servers) : servers;
}

export const allServersAt = (site: ProjectContext) => serversAt(site) ?? readServers(site);
