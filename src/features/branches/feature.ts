import type { Feature } from "../../runtime/feature.ts";

export const branches = {
  id: "branches",
  methods: { sessions: () => import("./methods.ts") },
} satisfies Feature;
