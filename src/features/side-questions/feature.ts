import type { Feature } from "../../runtime/feature.ts";

export const sideQuestions = {
  id: "side-questions",
  readsRuns: true,
  methods: { sideQuestions: () => import("./methods.ts") },
  slashCommands: {
    btw: {
      order: 120,
      args: "<question>",
      description: "Ask on the side, without entering the conversation",
      details: "It also works during a run.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
