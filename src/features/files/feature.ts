import type { Feature } from "../../runtime/feature.ts";
import { applyPatchTool } from "./apply-patch.ts";
import { editTool } from "./edit.ts";
import { findTool } from "./find.ts";
import { grepTool } from "./grep.ts";
import { lsTool } from "./ls.ts";
import type { Looks } from "./own-changes.ts";
import { tellingRealName } from "./paths.ts";
import { readTool } from "./read.ts";
import { allSeen } from "./stamps.ts";
import { writeTool } from "./write.ts";

export const files = {
  id: "files",
  tools: [
    tellingRealName(readTool),
    tellingRealName(lsTool),
    tellingRealName(grepTool),
    tellingRealName(findTool),
    tellingRealName(writeTool),
    tellingRealName(editTool),
    applyPatchTool,
  ],
  methods: { workspace: () => import("./methods.ts") },
  attach(run) {
    const looks: Looks = new Map();
    return {
      async aroundChange({ effect }, change) {
        // What a command that the person typed changes is someone else's change.
        const seen = effect.command !== undefined && run.task !== "call" ? allSeen(run) : undefined;
        return seen?.size ? (await import("./own-changes.ts")).followingChanges(run, seen, looks, change) : change();
      },
    };
  },
} satisfies Feature;
