import type { Feature } from "../../runtime/feature.ts";

export const until = {
  id: "until",
  configure: ({ options: { until, protect }, previous }) =>
    previous ? undefined : { until: until || undefined, protect },
  attach(run) {
    const { until: command, plan } = run.config;
    if (!command || plan || run.parent) return undefined;
    return { beforeStop: async () => run.once((await import("./check.ts")).stopGate)() };
  },
} satisfies Feature;
