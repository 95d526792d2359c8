/** Which tools a run has, and which of them `--allow` may name. */

import { XagentError } from "../../protocol/errors.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { grantedPath, grantNames } from "../../sandbox/boundary/grants.ts";
import { grantedRule } from "../../sandbox/network/rules.ts";
import type { HostExtras } from "../method.ts";
import type { Services } from "../services.ts";
import { enabledFeatures } from "../switches.ts";
import type { Setting, Tool } from "../tool.ts";

export const featureTools = (services: Services): Tool[] =>
  enabledFeatures(services).flatMap(({ tools }) => tools ?? []);

export const offeredTools = (services: Services, setting: Omit<Setting, "env">, host: HostExtras) =>
  [...featureTools(services), ...host.tools].filter(
    (tool) => tool.offered?.({ ...setting, env: services.env }) ?? true,
  );

export function checkAllow({ allow, sandbox }: RunConfig, tools: Tool[]) {
  const known = [...tools.map(({ name }) => name), ...grantNames(sandbox)];
  const twice = allow.find((name) => known.indexOf(name) !== known.lastIndexOf(name));
  if (twice)
    throw new XagentError(
      "invalid_request",
      `${twice} names both a tool and a grant, so it cannot be allowed. Rename one.`,
    );
  const unknown = allow.find((name) => !known.includes(name) && !grantedPath(name) && !grantedRule(name));
  if (unknown === undefined) return;
  throw new XagentError(
    "invalid_request",
    `--allow ${unknown}: no such tool or grant. Choose from: ${known.join(", ")}, write:<path>, net:<host>.`,
  );
}
