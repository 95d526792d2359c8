/** `fallbackModels`: the models that take over, in order, when a run's own is overloaded or limited. */

import { messageOf } from "../lib/errors.ts";
import { splitRef } from "../providers/built-in.ts";
import type { Model } from "../providers/model.ts";
import { expandName } from "../providers/model-names.ts";
import { openModel } from "../providers/open-model.ts";
import type { Run } from "./feature.ts";
import { checkBackgroundUse, checkCostLimit } from "./run-config.ts";

/** Each call gives the next one that can be used. */
export function fallbacksOf(run: Run): () => Promise<Model | undefined> {
  const { services, config } = run;
  const tried = new Set([config.model]);
  return async () => {
    // A special run keeps its model: an evaluation must measure one, and the others are not urgent.
    if (config.kind !== "main") return undefined;
    const userConfig = services.userConfig();
    for (const name of userConfig.fallbackModels) {
      const ref = expandName(name, userConfig, services);
      if (tried.has(ref)) continue;
      tried.add(ref);
      const isSameProvider = splitRef(ref).provider === splitRef(config.model).provider;
      const account = (isSameProvider && config.account) || undefined;
      try {
        const choice = { model: name, account, workingDirectory: config.workingDirectory };
        const model = await openModel(choice, userConfig, services);
        checkCostLimit({ ...config, fastMode: config.fastMode && !model.whyNoFastMode }, model);
        checkBackgroundUse(services, run.sessionId, config, model);
        return model;
      } catch (error) {
        run.notice("warning", "fallback_skipped", `${ref} cannot take over. ${messageOf(error)}`);
      }
    }
    return undefined;
  };
}
