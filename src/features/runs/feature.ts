import type { Feature } from "../../runtime/feature.ts";

export const runs = {
  id: "runs",
  methods: { runs: () => import("./methods.ts") },
} satisfies Feature;
