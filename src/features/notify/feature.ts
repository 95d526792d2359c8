import { tryOr } from "../../lib/errors.ts";
import type { Feature } from "../../runtime/feature.ts";
import { AFTER_SECONDS, notifyConfig } from "./config.ts";

/** Tells the person when a run needs them, or has ended with nobody watching. */
export const notify = {
  id: "notify",
  configKeys: [notifyConfig],
  attach(run) {
    if (run.config.kind !== "main") return undefined;
    // A config that has been broken meanwhile is reported when the next run starts.
    const settings = () => tryOr(() => notifyConfig.read(run.services.userConfig()), undefined);
    const load = () => import("./send.ts");
    return {
      onDecision({ decisionId }) {
        const given = settings();
        const tell = async () => (await load()).tellOfDecision(run, decisionId);
        if (given) setTimeout(tell, (given.afterSeconds ?? AFTER_SECONDS) * 1000).unref();
      },
      async onEnd() {
        if (run.services.isDetached && !run.parent && settings()) await (await load()).tellOfEnd(run);
      },
    };
  },
} satisfies Feature;
