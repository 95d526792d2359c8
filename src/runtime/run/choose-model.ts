/** Which model a run asks for, on which account, and at what effort. */

import { realFolder } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { SessionSettings } from "../../protocol/records.ts";
import { Effort } from "../../protocol/run-config.ts";
import type { Model } from "../../providers/model.ts";
import type { UserConfig } from "../config.ts";
import type { Services } from "../services.ts";

/** What the environment, the session and config.json ask for, where a run has no wish of its own. */
export const namedModel = ({ env }: Services, config: UserConfig, session: SessionSettings) =>
  (env.XAGENT_MODEL || session.model) ?? config.model;

export const standingEffort = (services: Services, config: UserConfig, session: SessionSettings) =>
  effortFromEnv(services) ?? session.effort ?? config.effort ?? null;

const providerOf = (model: string | undefined) => model?.split("/", 1)[0];

/** A session's account belongs to its provider, and is left behind with it. */
export function chooseModel(
  services: Services,
  config: UserConfig,
  wishes: SessionSettings & { cwd: string },
  session: SessionSettings,
) {
  const model = wishes.model ?? namedModel(services, config, session);
  const account = wishes.account ?? (providerOf(model) === providerOf(session.model) ? session.account : undefined);
  return { model, account, workingDirectory: realFolder(wishes.cwd) };
}

export const whyFastIsOff = (model: Model): Notice => ({
  level: "warning",
  code: "fast_mode_unsupported",
  text: `Fast mode is off. ${model.whyNoFastMode}`,
});

function effortFromEnv({ env }: Services): Effort | undefined {
  if (!env.XAGENT_EFFORT) return undefined;
  const effort = Effort.safeParse(env.XAGENT_EFFORT).data;
  if (!effort) throw new XagentError("invalid_config", `XAGENT_EFFORT must be one of: ${Effort.options.join(", ")}.`);
  return effort;
}
