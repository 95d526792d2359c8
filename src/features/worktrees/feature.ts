import type { Feature } from "../../runtime/feature.ts";

export const worktrees = {
  id: "worktrees",
  methods: { worktrees: () => import("./methods.ts") },
} satisfies Feature;
