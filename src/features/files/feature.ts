import type { Feature } from "../../runtime/feature.ts";
import { trackChanges } from "./read-cache.ts";
import { FILE_TOOLS } from "./tools.ts";

export const files = {
  id: "files",
  tools: FILE_TOOLS,
  methods: { workspace: () => import("./methods.ts") },
  attach: (run) => ({
    // What a command that the person typed changes is someone else's change.
    aroundChange: ({ effect }, change) =>
      effect.command !== undefined && run.task !== "call" ? trackChanges(run, change) : change(),
  }),
} satisfies Feature;
