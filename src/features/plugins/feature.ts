import type { Feature } from "../../runtime/feature.ts";

export const plugins = {
  id: "plugins",
  methods: { plugins: () => import("./methods.ts") },
} satisfies Feature;
