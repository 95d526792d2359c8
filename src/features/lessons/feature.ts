import type { Feature } from "../../runtime/feature.ts";
import { LESSONS } from "../wiki/paths.ts";
import { giveWarning } from "./warning.ts";

export const lessons = {
  id: "lessons",
  optional: true,
  offByDefault: true,
  description: "Reflect on each substantial run, and keep what it taught in the Wiki. Costs a request or more",
  methods: { lessons: () => import("./methods.ts") },
  attach: (run) => ({
    sections() {
      if (!run.config.tools.includes("wiki")) return [];
      const text = `The Wiki's ${LESSONS} has lessons from earlier runs. List it before work of any size.`;
      return [{ id: "lessons", order: 61, budget: 300, text }];
    },
    onStart: () => giveWarning(run),
    onEnd: async () => (await import("./background.ts")).reflectInBackground(run),
  }),
} satisfies Feature;
