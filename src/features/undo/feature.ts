import type { Feature } from "../../runtime/feature.ts";

let recording: typeof import("./recording.ts") | undefined;

export const undo = {
  id: "undo",
  methods: { runs: () => import("./methods.ts") },
  async aroundChange(context, change) {
    // A trial's workspace is thrown away, and its snapshots would crowd out the person's.
    if (context.run.config.sandbox.enclosure) return change();
    recording ??= await import("./recording.ts");
    return recording.recordCall(context, change);
  },
  watchWork: (run, work) => recording?.recordWork(run, work),
  afterRemoval: async (services) => (await import("./forget.ts")).forgetRemovedRuns(services),
  release: (sessionId) => (sessionId === undefined ? recording?.stopRecording() : undefined),
} satisfies Feature;
