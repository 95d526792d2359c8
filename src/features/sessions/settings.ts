import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { defaultModel } from "../../core/providers/default-model.ts";
import { namedModel, standingEffort } from "../../core/run/choose-model.ts";
import { standingPermission } from "../../core/run/permission.ts";
import { settingsOf } from "../../core/run/settings.ts";
import { PRODUCT_NAME } from "../../core/run/terms.ts";
import { Pins } from "../../protocol/pins.ts";

export const method = defineMethod({
  description:
    "Gives the settings that a session's next attended run would start from: the environment's, its own, or those of config.json.",
  params: z.strictObject({ sessionId: z.string() }),
  result: Pins.pick({ effort: true, permission: true, fastMode: true, productName: true }).extend({
    model: z.string().nullable().describe("Null when no model is set up."),
    variant: z.string().nullable().describe("As it was named. A run resolves it to a version."),
    addDirs: z.array(z.string()),
  }),
  handle({ sessionId }, { services }) {
    services.store.sessions.get(sessionId);
    const session = settingsOf(services.store, sessionId);
    const config = services.config();
    return {
      model: namedModel(services, config, session) ?? defaultModel(config, services) ?? null,
      effort: standingEffort(services, config, session),
      permission: standingPermission([session.permission, config.permission], true, []),
      productName: config.productName ?? PRODUCT_NAME,
      fastMode: session.fastMode ?? false,
      variant: session.variant ?? config.variant ?? null,
      addDirs: session.addDirs ?? [],
    };
  },
});
