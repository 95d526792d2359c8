import type { Feature } from "../../runtime/feature.ts";

export const workspace = {
  id: "workspace",
  methods: { workspace: () => import("./methods.ts") },
} satisfies Feature;
