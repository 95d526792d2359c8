/** How the files that were found are said, in the welcome and by `doctor`. */

import { counted } from "../../lib/text.ts";
import type { FoundFile } from "../../protocol/trust.ts";

/** "2 instruction files, 1 skill". Empty if nothing is loaded. */
export const describeLoaded = (files: FoundFile[]) =>
  [...Map.groupBy(files, ({ kind }) => kind)]
    .map(([kind, ofKind]) => ({ kind, count: ofKind.reduce((sum, { loaded }) => sum + loaded, 0) }))
    .flatMap(({ kind, count }) => (count > 0 ? counted(count, kind) : []))
    .join(", ");

export const countProblems = (files: FoundFile[]) => files.flatMap(({ problems }) => problems).length;
