import type { Feature } from "../../runtime/feature.ts";
import { undoConfig } from "./store/settings.ts";

let recording: typeof import("./recording.ts") | undefined;

export const undo = {
  id: "undo",
  readsRuns: true,
  configKeys: [undoConfig],
  methods: { runs: () => import("./methods.ts") },
  subcommands: { runs: () => import("./cli.ts") },
  slashCommands: {
    diff: {
      order: 160,
      tabGroup: "work",
      args: "[run-id]",
      description: "Show what the last run changed",
      details:
        "The page shows up to 5,000 lines of each file. Its last rows lead to earlier runs, and to everything that is not committed.",
    },
    undo: {
      order: 170,
      args: "[run-id] [paths]",
      description: "Put back what the last run changed",
      details: "You can name another run, or only some paths.",
    },
    redo: { order: 180, args: "[run-id] [paths]", description: "Reverse an undo" },
  },
  terminal: () => import("./terminal.ts"),
  // A trial's workspace is thrown away, and its snapshots would crowd out the person's.
  attach: (run) =>
    run.config.sandbox.enclosure
      ? undefined
      : {
          async aroundChange(call, change) {
            recording ??= await import("./recording.ts");
            return recording.recordCall(call, change);
          },
        },
  release: (sessionId) => (sessionId === undefined ? recording?.stopRecording() : undefined),
} satisfies Feature;
