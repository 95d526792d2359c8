import type { Feature } from "../../runtime/feature.ts";

export const demo = {
  id: "demo",
  skipRecovery: true,
  methods: { demo: () => import("./methods.ts") },
  subcommands: { demo: () => import("./cli.ts") },
} satisfies Feature;
