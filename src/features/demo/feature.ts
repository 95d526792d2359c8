import type { Feature } from "../../runtime/feature.ts";

export const demo = {
  id: "demo",
  methods: { demo: () => import("./methods.ts") },
  subcommands: { demo: () => import("./cli.ts") },
} satisfies Feature;
