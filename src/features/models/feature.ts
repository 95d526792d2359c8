import type { Feature } from "../../runtime/feature.ts";

export const models = {
  id: "models",
  skipRecovery: true,
  methods: { models: () => import("./methods.ts") },
} satisfies Feature;
