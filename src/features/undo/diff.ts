import * as z from "zod";
import { pacer } from "../../core/files/pace.ts";
import { defineMethod } from "../../core/method.ts";
import { openSnapshots } from "../../core/snapshots/store.ts";
import { FileChange } from "../../protocol/changes.ts";
import { Limitations } from "../../protocol/undo.ts";
import { limitationsOf, pairRenames, readChangeSet, worthListing } from "./change-set.ts";
import { patchOf } from "./patch.ts";

const MAX_CHARS = 8_000_000;

export const method = defineMethod({
  description:
    "Gives what a run and its subagents changed in the workspace, by any tool or command: what `runs.undo` puts back.",
  params: z.strictObject({
    runId: z.string(),
    patches: z.boolean().default(true).describe("False lists the files only, with no patch and no count of lines."),
  }),
  result: z.object({
    runId: z.string(),
    root: z.string(),
    files: z.array(FileChange).describe("A folder is listed, ending in a slash, if it is empty or its mode changed."),
    truncated: z.boolean().describe(`Patches stop after ${MAX_CHARS} characters in all.`),
    undone: z.boolean(),
    ...Limitations.shape,
  }),
  async handle({ runId, patches }, { services, connection }) {
    using snapshots = openSnapshots(services.home.stateDir);
    const { run, changes, isUndone, gaps } = await readChangeSet(services, snapshots, runId);
    const pace = pacer(connection.signal);
    const files: FileChange[] = [];
    let chars = 0;
    for (const pair of pairRenames(worthListing(changes))) {
      await pace();
      const { path, from, before, after } = pair;
      const shown =
        patches && chars <= MAX_CHARS
          ? patchOf(pair, run.workspaceRoot, snapshots.objects)
          : { added: 0, removed: 0, patch: null };
      chars += shown.patch?.length ?? 0;
      files.push({
        path,
        status: from ? "renamed" : !before ? "added" : after ? "modified" : "deleted",
        from,
        ...shown,
      });
    }
    const truncated = patches && files.at(-1)?.patch === null;
    return services.redactor.redactDeep({
      runId,
      root: run.workspaceRoot,
      files,
      truncated,
      undone: isUndone,
      ...limitationsOf(
        gaps,
        changes.filter(({ isUncertain, undone }) => isUncertain && !undone),
      ),
    });
  },
});
