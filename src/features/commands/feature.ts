import type { Feature } from "../../runtime/feature.ts";

export const commands = {
  id: "commands",
  foundFiles: async (project) => (await import("./found.ts")).foundTemplates(project),
  methods: { commands: () => import("./methods.ts") },
  slashCommands: {
    help: { order: 10, description: "List commands and keys" },
    quit: { order: 390, description: "Quit xagent" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
