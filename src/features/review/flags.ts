/** The flags that `xagent review` and `/review` share. */

import { type Command, Option } from "commander";
import { EFFORTS } from "../../protocol/efforts.ts";
import type { Effort } from "../../protocol/run-config.ts";

export interface ReviewFlags {
  base?: string;
  commit?: string;
  run?: string;
  model?: string;
  account?: string;
  effort?: Effort;
}

export const addReviewFlags = (command: Command) =>
  command
    .option("--base <ref>", "all that has changed since the branch left that ref")
    .option("--commit <sha>", "one commit")
    .option("--run <id>", "what that run changed")
    .option("-m, --model <provider/id>", "the model that reviews")
    .option("--account <name>", "which of the provider's accounts to use")
    .addOption(new Option("--effort <level>", "how hard the model thinks").choices(EFFORTS));

/** As parameters of `reviews.start`. */
export const paramsOf = ({ base, commit, run, model, account, effort }: ReviewFlags) => ({
  base,
  commit,
  runId: run,
  model,
  account,
  effort,
});
