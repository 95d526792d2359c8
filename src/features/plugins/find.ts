import * as z from "zod";
import { nearest } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import { type Installed, installedPlugins } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";

export const Named = z.strictObject({ name: z.string().max(300).describe("As it is listed, or its package's name.") });

export function findInstalled(services: Services, name: string): Installed {
  const installed = installedPlugins(services);
  const isBuiltIn = services.features.some(({ id }) => id === name);
  const found =
    installed.find((plugin) => plugin.name === name) ??
    installed.find(({ manifest }) => !isBuiltIn && manifest?.packageName === name);
  if (found) return found;
  if (isBuiltIn)
    throw new XagentError("invalid_request", `${name} is built in, and comes and goes with xagent itself.`);
  const optional = services.features.flatMap(({ id, optional }) => (optional ? id : []));
  const near = nearest(name.toLowerCase(), [...installed.map((plugin) => plugin.name), ...optional]);
  const advice = near ? `Did you mean ${near}?` : "`xagent plugins` lists them.";
  throw new XagentError("not_found", `There is no plugin "${name}". ${advice}`);
}
