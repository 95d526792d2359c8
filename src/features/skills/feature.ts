import type { Feature } from "../../runtime/feature.ts";
import { skillSections } from "./sections.ts";
import { skillTool } from "./skill.ts";

export const skills = {
  id: "skills",
  tools: [skillTool],
  methods: { skills: () => import("./methods.ts") },
  attach: (run) => ({ sections: () => skillSections(run) }),
} satisfies Feature;
