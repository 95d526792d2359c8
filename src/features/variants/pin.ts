/** A run's variant. This file is loaded at every launch, and the rest only once a variant is named. */

import { variantsFolder } from "../../lib/home.ts";
import { isWithin } from "../../lib/paths.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Plugin, RunConfig, VariantPin } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { isSwitchedOn } from "../../runtime/switches.ts";

/** The variant that `ref` names now, and `plugins` with those that it brings. */
export async function pinVariant(
  services: Services,
  ref: string | undefined,
  plugins: Plugin[] = [],
  notices: Notice[] = [],
) {
  const variant = ref === undefined ? null : (await import("./versions.ts")).resolveVariant(services, ref);
  if (!variant) return { variant, plugins };
  return {
    variant,
    plugins: (await import("./plugins.ts")).withVariantPlugins(services, variant, plugins, notices),
  };
}

export const variantRefOf = (pin: VariantPin | null) => (pin ? `${pin.scope}@${pin.version}` : "none");

/** For a run that continues another: those of its plugins that are still on or, if they are its variant's, trusted. */
export async function pluginsStillAllowed(services: Services, config: RunConfig): Promise<Plugin[]> {
  const { plugins: trusted } = await pinVariant(services, config.variant ? variantRefOf(config.variant) : undefined);
  return config.plugins.filter(({ name, folder }) =>
    isWithin(folder, variantsFolder(services.home.dir))
      ? trusted.some((plugin) => plugin.folder === folder)
      : isSwitchedOn(services, name),
  );
}
