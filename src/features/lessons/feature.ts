import type { Feature } from "../../runtime/feature.ts";
import { giveWarning, lessonsSections } from "./hooks.ts";

export const lessons = {
  id: "lessons",
  optional: true,
  offByDefault: true,
  description: "Reflect on each substantial run, and keep what it taught in the Wiki. Costs a request or more",
  methods: { lessons: () => import("./methods.ts") },
  attach: (run) => ({
    sections: () => lessonsSections(run),
    onStart: () => giveWarning(run),
    onEnd: async () => (await import("./methods.ts")).reflectInBackground(run),
  }),
} satisfies Feature;
