import type { Feature } from "../../runtime/feature.ts";

export const sideQuestions = {
  id: "side-questions",
  methods: { sideQuestions: () => import("./methods.ts") },
} satisfies Feature;
