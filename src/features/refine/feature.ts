import type { Feature } from "../../runtime/feature.ts";

export const refinement = {
  id: "refine",
  methods: { refine: () => import("./methods.ts") },
} satisfies Feature;
