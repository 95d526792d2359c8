import { variantsFolder } from "../../lib/home.ts";
import { isWithin } from "../../lib/paths.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import type { Profile } from "../agents/profiles/schemas.ts";
import { pinVariant, pluginsStillAllowed } from "../variants/pin.ts";

/** The variant that it had `earlier`, or the profile's, or the inherited one. A variant's plugins come and go with it. */
export async function childVariant(
  services: Services,
  inherited: RunConfig,
  profile: Profile | undefined,
  earlier?: RunConfig,
) {
  if (earlier) return { variant: earlier.variant, plugins: await pluginsStillAllowed(services, earlier) };
  if (!profile?.variant) return inherited;
  const installed = inherited.plugins.filter(({ folder }) => !isWithin(folder, variantsFolder(services.home.dir)));
  const { variant, plugins } = await pinVariant(services, profile.variant, installed);
  return { variant, plugins: plugins.filter(({ name }) => profile.plugins?.includes(name) ?? true) };
}
