import type { Feature } from "../../runtime/feature.ts";

export const decisions = {
  id: "decisions",
  methods: { decisions: () => import("./methods.ts"), approvals: () => import("./methods.ts") },
} satisfies Feature;
