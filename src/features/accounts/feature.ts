import type { Feature } from "../../runtime/feature.ts";

export const accounts = {
  id: "accounts",
  skipRecovery: true,
  methods: { accounts: () => import("./methods.ts") },
} satisfies Feature;
