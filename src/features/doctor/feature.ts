import type { Feature } from "../../runtime/feature.ts";

export const doctor = {
  id: "doctor",
  methods: { doctor: [() => import("./files.ts"), () => import("./methods.ts")] },
  subcommands: { doctor: () => import("./cli.ts") },
  slashCommands: {
    doctor: {
      order: 320,
      tabGroup: "safety",
      description: "Check the set-up and prove the sandbox",
      details: "The page shows the same checks as `xagent doctor`.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
