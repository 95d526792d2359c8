import type { Feature } from "../../runtime/feature.ts";
import { skillSections } from "./sections.ts";
import { skillTool } from "./skill.ts";

export const skills = {
  id: "skills",
  tools: [skillTool],
  methods: { skills: () => import("./methods.ts") },
  subcommands: { skills: () => import("./cli.ts") },
  slashCommands: {
    skills: { order: 230, description: "Skills, and where each comes from" },
  },
  terminal: () => import("./terminal.ts"),
  attach: (run) => ({ sections: () => skillSections(run) }),
} satisfies Feature;
