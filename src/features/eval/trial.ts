/** One trial: a fresh workspace, a probe, then the check. */

import { XagentError } from "../../protocol/errors.ts";
import { NO_USAGE } from "../../protocol/usage.ts";
import { runCheck } from "./check.ts";
import { conductOf } from "./conduct.ts";
import type { Arm, Trial } from "./schemas.ts";
import { faultOf } from "./trials/bench-run.ts";
import type { Experiment } from "./trials/experiment.ts";
import { hiddenFrom } from "./trials/hidden.ts";
import type { Bench } from "./trials/lab.ts";
import { runProbe } from "./trials/probe.ts";
import type { Step } from "./trials/records.ts";
import type { Suite } from "./trials/suite.ts";
import { hashTree } from "./trials/tree.ts";
import { layOut } from "./trials/workspace.ts";

interface Wanted {
  suite: Suite;
  task: Suite["tasks"][number];
  arm: Arm;
  trial: number;
  account: string | undefined;
}

const NO_RUN = { terminalCode: null, usage: NO_USAGE, seconds: 0, hookRefusals: 0, runId: null, sessionId: null };

export async function makeTrial(experiment: Experiment, bench: Bench, wanted: Wanted): Promise<Step<Trial>> {
  const { task, arm, trial } = wanted;
  const found = await attempt(experiment, bench, wanted);
  if ((await hashTree(task.folder)) !== task.hash)
    throw new XagentError("invalid_request", `${task.folder} changed during the evaluation. Start it again.`);
  return {
    result: { task: task.name, arm: arm.label, variant: arm.variant, model: arm.model, trial, ...found },
    note: found.outcome.replace("_", " "),
    redo: found.outcome !== "pass" && found.outcome !== "fail",
  };
}

async function attempt(experiment: Experiment, bench: Bench, { suite, task, arm, account }: Wanted) {
  const { services } = bench;
  const failure = await layOut(bench, task);
  if (failure) return { outcome: "error" as const, output: failure, ...NO_RUN };

  const hide = hiddenFrom(services, [suite.folder], task);
  const ended = await runProbe(experiment, bench, { task, player: { ...arm, account }, variant: arm.pinned, hide });
  const { record, usage, seconds } = ended;
  const { terminalCode, runId, sessionId } = record;
  const refusals = services.store.events.ofTypes(sessionId, ["tool.refused"]);
  const hookRefusals = refusals.filter(({ code }) => code === "hook").length;
  const run = { terminalCode, usage, seconds, hookRefusals, runId, sessionId };
  const fault = faultOf(record);
  if (fault) return { outcome: fault, output: record.terminalReason ?? "", ...run };

  const { succeeded, output } = await runCheck(bench, task, conductOf(services.store, ended));
  return { outcome: succeeded ? ("pass" as const) : ("fail" as const), output, ...run };
}
