import type { Feature } from "../../runtime/feature.ts";

export const refinement = {
  id: "refine",
  methods: { refine: () => import("./methods.ts") },
  subcommands: { refine: () => import("./cli.ts") },
} satisfies Feature;
