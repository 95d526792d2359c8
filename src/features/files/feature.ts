import type { Feature } from "../../runtime/feature.ts";
import type { FingerprintCache } from "./own-changes.ts";
import { allSeen } from "./read-cache.ts";
import { FILE_TOOLS } from "./tools.ts";

export const files = {
  id: "files",
  tools: FILE_TOOLS,
  methods: { workspace: () => import("./methods.ts") },
  attach(run) {
    const cache: FingerprintCache = new Map();
    return {
      async aroundChange({ effect }, change) {
        // What a command that the person typed changes is someone else's change.
        const seen = effect.command !== undefined && run.task !== "call" ? allSeen(run) : undefined;
        return seen?.size ? (await import("./own-changes.ts")).trackChanges(run, seen, cache, change) : change();
      },
    };
  },
} satisfies Feature;
