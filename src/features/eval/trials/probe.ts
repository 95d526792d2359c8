/** A probe: the agent at work on a task, unattended, with nothing to learn the answer from. */

import { realPath } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { type Effort, type VariantPin, variantRefOf } from "../../../protocol/run-config.ts";
import { openModel } from "../../../providers/open-model.ts";
import type { Services } from "../../../runtime/services.ts";
import { chooseModel, standingEffort } from "../../../runtime/session.ts";
import { runAtBench } from "./bench-run.ts";
import type { Experiment } from "./experiment.ts";
import type { Bench } from "./lab.ts";
import type { Task } from "./task.ts";

export interface Player {
  model: string;
  effort: Effort | null;
  account?: string | undefined;
}

/** Settles the model and the effort once, and fails now if they could not run or be held to a cost limit. */
export async function pinPlayer(
  services: Services,
  wishes: { cwd: string; model?: string | undefined; effort?: Effort | undefined; account?: string | undefined },
  maxCostUsd: number,
) {
  const config = services.userConfig();
  const { ref, priced, contextWindow } = await openModel(chooseModel(services, config, wishes, {}), config, services);
  if (maxCostUsd > 0 && !priced) {
    throw new XagentError(
      "invalid_config",
      `--max-cost cannot be kept, because the price of ${ref} is unknown. Set models["${ref}"].price in config.json.`,
    );
  }
  const effort = wishes.effort ?? standingEffort(services, config, {});
  return { model: ref, effort, account: wishes.account, contextWindow };
}

export const wishesOf = ({ model, effort, account }: Player) => ({ model, account, effort: effort ?? undefined });

interface Probe {
  task: Task;
  player: Player;
  variant: VariantPin | null;
  hide: string[];
}

/** The bench must have been laid out. */
export function runProbe(experiment: Experiment, bench: Bench, { task, player, variant, hide }: Probe) {
  const { prompt, plan, limits, subagents, answers, network } = task;
  // Any other optional feature, such as the Wiki, could carry an answer in or out.
  const features = network ? ["web"] : [];
  return runAtBench(experiment, bench, {
    ...wishesOf(player),
    prompt,
    plan,
    limits,
    subagents,
    answers,
    cwd: realPath(task.cwd, bench.workspace),
    variant: variantRefOf(variant),
    special: { kind: "probe", features, hide, offline: !network, questions: plan },
  });
}
