/** What is turned on. Optional features and plugins share one set of names, and one stored switch for each. */
import { XagentError } from "../protocol/errors.ts";
import type { Feature } from "./feature.ts";
import type { Services } from "./services.ts";

const keyOf = (name: string) => `plugin:${name}`;

export function isSwitchedOn({ store }: Services, name: string, byDefault = true): boolean {
  const stored = store.settings.get(keyOf(name));
  return stored === undefined ? byDefault : stored === "on";
}

export const setSwitch = ({ store }: Services, name: string, on: boolean) =>
  store.settings.set(keyOf(name), on ? "on" : "off");

export const forgetSwitch = ({ store }: Services, name: string) => store.settings.remove(keyOf(name));

export const isFeatureOn = (services: Services, { id, optional, offByDefault }: Feature) =>
  !optional || isSwitchedOn(services, id, !offByDefault);

export const enabledFeatures = (services: Services) =>
  services.features.filter((feature) => isFeatureOn(services, feature));

export const turnedOff = (name: string) => `${name} is turned off. To turn it on: xagent plugins enable ${name}`;

export function assertFeatureOn(services: Services, feature: Feature) {
  if (!isFeatureOn(services, feature)) throw new XagentError("invalid_config", turnedOff(feature.id));
}
