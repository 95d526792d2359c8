import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { setSwitch } from "../../runtime/switches.ts";
import { findInstalled } from "./find.ts";
import { recordOf } from "./records.ts";

export function turn(services: Services, typed: string, on: boolean) {
  const feature = services.features.find(({ id }) => id === typed);
  if (feature && !feature.optional)
    throw new XagentError(
      "invalid_request",
      `${typed} is a required feature: it is always on, and cannot be turned off.`,
    );
  const { name, problem } = feature ? { name: typed, problem: undefined } : findInstalled(services, typed);
  if (on && problem) throw new XagentError("invalid_config", problem);
  setSwitch(services, name, on);
  return recordOf(services, name);
}
