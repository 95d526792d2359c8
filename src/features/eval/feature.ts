import type { Feature } from "../../runtime/feature.ts";

export const evaluation = {
  id: "eval",
  methods: { eval: () => import("./methods.ts") },
  subcommands: { eval: () => import("./cli.ts") },
} satisfies Feature;
