import type { Feature } from "../../runtime/feature.ts";

let recording: typeof import("./recording.ts") | undefined;

export const undo = {
  id: "undo",
  methods: { runs: () => import("./methods.ts") },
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
