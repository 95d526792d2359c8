/** Where a checkout stands, read from git's files: starting git would delay the first request. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Boundary } from "../../protocol/run-config.ts";
import { readGitFile } from "../../sandbox/git/workspace.ts";
import { quotedName } from "./project.ts";

type Git = NonNullable<Boundary["git"]>;

/** With the reftable format, the file HEAD names this branch, so that older versions of git stop. */
const IN_REFTABLE = "ref: refs/heads/.invalid";

const UNFINISHED = {
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase or git am",
  MERGE_HEAD: "a merge",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
  BISECT_LOG: "a bisect",
};

/** Such as "branch main". Undefined if HEAD cannot be read. */
export function describeHead({ dir, commonDir }: Git): string | undefined {
  const inFile = readGitFile(join(dir, "HEAD"))?.toString().trim();
  const head = inFile === IN_REFTABLE ? headInReftable(join(dir, "reftable")) : inFile;
  const branch = /^ref: refs\/heads\/(.+)$/.exec(head ?? "")?.[1];
  const commit = /^[\da-f]{40,64}$/.exec(head ?? "")?.[0];
  const place = branch ? `branch ${quotedName(branch, 200)}` : commit && `detached HEAD at ${commit.slice(0, 10)}`;
  if (!place) return undefined;
  const isUnborn = branch && inFile !== IN_REFTABLE && !mayExist(`refs/heads/${branch}`, commonDir);
  const unfinished = Object.entries(UNFINISHED).find(([name]) => existsSync(join(dir, name)))?.[1];
  return place + (isUnborn ? ", with no commit yet" : "") + (unfinished ? `, in the middle of ${unfinished}` : "");
}

/** This runs before the first request, and few repositories use the format. So its reader loads only for those. */
function headInReftable(folder: string) {
  const { headIn }: typeof import("./reftable.ts") = require("./reftable.ts");
  return headIn(folder);
}

function mayExist(ref: string, commonDir: string): boolean {
  if (existsSync(join(commonDir, ref))) return true;
  const packed = join(commonDir, "packed-refs");
  // One that is too large to read is taken to hold it.
  return readGitFile(packed)?.includes(` ${ref}\n`) ?? existsSync(packed);
}
