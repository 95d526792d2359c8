import type { Feature } from "../../runtime/feature.ts";

export const agents = {
  id: "agents",
  methods: { agents: () => import("./methods.ts") },
} satisfies Feature;
