import type { Feature } from "../../runtime/feature.ts";
import { attachSkills } from "./prompt.ts";
import { skillTool } from "./tools.ts";

export const skills = {
  id: "skills",
  tools: [skillTool],
  methods: { skills: () => import("./methods.ts") },
  subcommands: { skills: () => import("./cli.ts") },
  slashCommands: {
    skills: {
      order: 230,
      tabGroup: "extensions",
      description: "List skills, and where each comes from",
      details:
        "The page also lists folders that did not load. Enter puts `$name` in the draft, and Ctrl+E edits a skill of yours.",
    },
  },
  terminal: () => import("./terminal.ts"),
  foundFiles: async (project) => (await import("./found.ts")).foundSkills(project),
  attach: attachSkills,
} satisfies Feature;
