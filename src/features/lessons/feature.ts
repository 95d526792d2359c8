import type { Feature } from "../../runtime/feature.ts";
import { LESSONS } from "../wiki/paths.ts";
import { giveWarning } from "./warning.ts";

export const lessons = {
  id: "lessons",
  optional: true,
  offByDefault: true,
  description: "Reflect on each substantial run, and keep what it taught in the Wiki. Costs a request or more",
  methods: { lessons: () => import("./methods.ts") },
  sections({ config }) {
    if (!config.tools.includes("wiki")) return [];
    const text = `The Wiki's ${LESSONS} has lessons from earlier runs. List it before work of any size.`;
    return [{ id: "lessons", order: 61, budget: 300, text }];
  },
  atStart: giveWarning,
  afterRun: async (run) => (await import("./background.ts")).reflectInBackground(run),
} satisfies Feature;
