import * as z from "zod";
import { changingTool } from "./changing-tool.ts";
import { asTyped, resolved, resolvedEntry, writesPaths } from "./paths.ts";

const description = `Change files with a patch, all or nothing:
*** Begin Patch
*** Add File: path
+line
*** Delete File: path
*** Update File: path
*** Move to: path (optional)
@@ enclosing line (optional)
 context, about 3 lines
-old
+new
*** End Patch`;

export const applyPatchTool = changingTool(
  {
    name: "apply_patch",
    description,
    input: z.object({ patch: z.string() }),
    describe: ({ patch }) => ({
      kind: "edit",
      verb: "Edit",
      paths: patch?.match(/(?<=^\*\*\* \w{3,6} File: ).+/gm) ?? [],
    }),
    offered: ({ model }) => model.editTool === "apply_patch",
    async effect({ patch }, { run }) {
      const { parsePatch, pathsOf } = await import("./patch-parser.ts");
      const operations = parsePatch(patch);
      const writes = operations.flatMap((operation) => {
        // To delete or move a symlink is to act on the link, not on what it points to.
        const paths = pathsOf(operation).map(({ path, isRemoved }) => ({
          path,
          real: isRemoved ? resolvedEntry(path, run) : resolved(path, run),
        }));
        // A file may be moved to the plain spelling of its own name.
        return paths.map(({ path, real }, index) => (index > 0 && real === paths[0]?.real ? asTyped(path, run) : real));
      });
      const effect = await writesPaths(writes, run);
      // A patch stands in for `edit`, so it gives no more than that to a run that was denied `write`.
      const onlyEdits = operations.every((operation) => operation.kind === "update" && !operation.moveTo);
      if (onlyEdits || run.config.tools.includes("write")) return effect;
      return {
        ...effect,
        refusal: { code: "capability", reason: "This run may edit files, but not add, move or delete them." },
      };
    },
  },
  async () => (await import("./plan-patch.ts")).planPatch,
);
