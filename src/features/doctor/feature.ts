import type { Feature } from "../../runtime/feature.ts";

export const doctor = {
  id: "doctor",
  methods: { doctor: () => import("./methods.ts") },
} satisfies Feature;
