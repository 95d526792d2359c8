import type { Feature } from "../../runtime/feature.ts";

export const trust = {
  id: "trust",
  methods: { trust: () => import("./methods.ts") },
} satisfies Feature;
