import type { Feature } from "../../runtime/feature.ts";

export const doctor = {
  id: "doctor",
  skipRecovery: true,
  methods: { doctor: () => import("./methods.ts") },
} satisfies Feature;
