/** Settles what an evaluation will measure, and refuses before any run what would fail in every one. */

import { readTextFile } from "../../lib/json.ts";
import { version } from "../../lib/version.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { isSwitchedOn } from "../../runtime/switches.ts";
import { assertPluginsTrusted, resolveVariant } from "../variants/index.ts";
import { UNWRITTEN_CHECK } from "./check.ts";
import type { EvalParams } from "./params.ts";
import { MAX_TRIALS, scheduleOf } from "./schedule.ts";
import type { Arm, EvalTerms } from "./schemas.ts";
import { hiddenFrom } from "./trials/hidden.ts";
import { pinPlayer } from "./trials/probe.ts";
import { assertSandbox } from "./trials/script.ts";
import { chooseTasks, type Suite } from "./trials/suite.ts";
import { whyNotHere } from "./trials/task.ts";

export async function designEval(services: Services, suite: Suite, params: EvalParams) {
  await assertSandbox(services);
  const tasks = chooseTasks(suite, params.tasks, params.except);
  const skipped = tasks.flatMap((task) => {
    const isUnwritten = readTextFile(task.check) === UNWRITTEN_CHECK;
    const reason = isUnwritten ? "its check.sh is still to be written" : whyNotHere(task, services.env.PATH);
    return reason ? { task: task.name, reason } : [];
  });
  if (skipped.length === tasks.length) {
    const reasons = skipped.map(({ task, reason }) => `\n- ${task}: ${reason}`).join("");
    throw new XagentError("invalid_request", `No task of ${suite.name} can run here.${reasons}`);
  }
  hiddenFrom(services, [suite.folder], { folder: suite.folder, hide: [] });

  const arms = await armsOf(services, params);
  // A probe would go without them, and the report would name a variant that was not measured.
  for (const { pinned } of arms) if (pinned) assertPluginsTrusted(services, pinned);
  if (tasks.length * arms.length * params.trials > MAX_TRIALS)
    throw new XagentError("invalid_request", `That is over ${MAX_TRIALS} runs. Ask for fewer trials, arms or tasks.`);
  const terms: EvalTerms = {
    xagentVersion: version,
    suite: { name: suite.name, hash: suite.hash },
    tasks: tasks.map(({ name }) => name),
    skipped,
    trialsPerTask: params.trials,
    shard: params.shard ?? null,
    arms,
    config: configOf(services),
  };
  const title = `${suite.name}: ${arms.map(({ label }) => label).join(", ")}`;
  return { kind: "eval" as const, title, terms, total: scheduleOf(terms).length };
}

const BUDGETS = ["toolCalls", "minutes", "newTokens", "costUsd", "compactions", "slices"] as const;

/** Only what is not the default. */
function configOf(services: Services): EvalTerms["config"] {
  const { limits, sandbox, plan, web } = services.userConfig();
  const settings = [
    ...BUDGETS.map((key) => [`limits.${key}`, limits[key]]),
    ["sandbox.network", Array.isArray(sandbox.network) && sandbox.network.length === 0 ? undefined : sandbox.network],
    ["plan.shell", plan.shell || undefined],
    ["web", isSwitchedOn(services, "web") ? undefined : false],
    ["web.search", web?.search],
  ];
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined));
}

async function armsOf(services: Services, params: EvalParams): Promise<Arm[]> {
  const variants = (params.variants ?? [services.userConfig().variant ?? "none"]).map((name) =>
    name.trim().toLowerCase(),
  );
  const players = await Promise.all(
    params.models.map((model) => pinPlayer(services, { ...params, model }, params.maxCostUsd)),
  );
  const seen = new Map<string, number>();
  return players.flatMap(({ model, effort }) =>
    variants.map((variant) => {
      const name = players.length === 1 ? variant : variants.length === 1 ? model : `${variant} on ${model}`;
      // An arm given twice shows how far apart chance alone puts two results.
      const count = (seen.get(name) ?? 0) + 1;
      seen.set(name, count);
      const label = count > 1 ? `${name} #${count}` : name;
      return { label, variant, pinned: resolveVariant(services, variant), model, effort };
    }),
  );
}
