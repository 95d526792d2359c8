import type { Feature } from "../../core/feature.ts";

let recording: typeof import("./recording.ts") | undefined;

export const undo = {
  id: "undo",
  methods: {
    "runs.changed": () => import("./changed.ts"),
    "runs.diff": () => import("./diff.ts"),
    "runs.undo": () => import("./undo.ts"),
    "runs.redo": () => import("./redo.ts"),
  },
  async aroundChange(context, change) {
    // A trial's workspace is thrown away, and its snapshots would crowd out the person's.
    if (context.run.pins.sandbox.enclosure) return change();
    recording ??= await import("./recording.ts");
    return recording.recordCall(context, change);
  },
  watchWork: (run, work) => recording?.recordWork(run, work),
  afterRemoval: async (services) => (await import("./forget.ts")).forgetRemovedRuns(services),
  release: (sessionId) => (sessionId === undefined ? recording?.stopRecording() : undefined),
} satisfies Feature;
