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
    .option("--base <ref>", "Review all that has changed since your branch left this ref.")
    .option("--commit <sha>", "Review one commit.")
    .option("--run <id>", "Review what this run changed.")
    .option("-m, --model <provider/id>", "Review with this model.")
    .option("--account <name>", "Use this account of the provider.")
    .addOption(new Option("--effort <level>", "Set how hard the model thinks.").choices(EFFORTS));

/** As parameters of `reviews.start`. */
export const paramsOf = ({ base, commit, run, model, account, effort }: ReviewFlags) => ({
  base,
  commit,
  runId: run,
  model,
  account,
  effort,
});
