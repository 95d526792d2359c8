/** Starting a child, for the model and for a host alike. */

import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Run } from "../../runtime/feature.ts";
import { checkCostLimit } from "../../runtime/run-config.ts";
import { childVariant, continuedVariant } from "../variants/index.ts";
import { childModel } from "./child-model.ts";
import { childPins } from "./child-pins.ts";
import { childrenOf, whyNoSlot } from "./family.ts";
import { profilesOf, usableProfiles, whyNotInPlan } from "./profiles.ts";

interface SpawnRequest {
  title: string;
  brief: string;
  agent?: string | undefined;
  tools?: string[] | undefined;
  continue?: string | undefined;
}

const refused = (why: string) => new XagentError("invalid_request", why);

/** A refusal throws, and creates no run. A child that cannot start is still a run, which has failed. */
export async function spawnChild(parent: Run, request: SpawnRequest) {
  const { services } = parent;
  function check() {
    const stopped = request.continue === undefined ? undefined : stoppedChild(parent, request.continue);
    return { stopped, profile: admit(parent, stopped ? stopped.profile : (request.agent ?? null), !stopped) };
  }
  const { stopped, profile } = check();

  const earlier = stopped && services.store.runs.inputs(stopped.runId);
  const tools = earlier?.config.tools.filter((tool) => request.tools?.includes(tool) ?? true) ?? request.tools;
  const optional = services.features.flatMap(({ id, tools = [] }) =>
    parent.config.features.includes(id) ? [[id, tools.map(({ name }) => name)]] : [],
  );
  const title = services.redactor.redactDeep(request.title);
  const { config, unavailableTools } = childPins(
    parent.config,
    { title, profile, tools },
    Object.fromEntries(optional),
  );

  let { model } = parent;
  let failure: string | undefined;
  try {
    model = await childModel(parent, profile?.model);
    checkCostLimit(config, model);
    Object.assign(
      config,
      earlier ? continuedVariant(services, earlier.config) : childVariant(services, config, profile),
    );
  } catch (error) {
    failure = `The subagent could not start. ${messageOf(error)}`;
  }

  // Again, since another spawn may have taken the last slot while the model was being opened.
  check();
  const { brief } = request;
  const child = parent.startChild({ config: { ...config, model: model.ref }, model, brief, continues: stopped?.runId });
  if (failure) child.stop({ code: "invalid_request", reason: failure });
  return { runId: child.runId, title, profile: profile?.name ?? null, tools: config.tools, unavailableTools };
}

/** The gate has checked plan mode for the model's call. This is the check that no caller can pass by. */
function admit(parent: Run, name: string | null, needsSlot: boolean) {
  const { config, runId, services } = parent;
  const notInPlan = config.plan && whyNotInPlan(parent, name);
  if (notInPlan) throw new XagentError("plan_mode", notInPlan);
  if ((config.subagent?.depth ?? 0) >= config.subagents.maxDepth) throw refused("This run may not start subagents.");

  const profile = profilesOf(parent).find((profile) => profile.name === name);
  if (name !== null && !profile) {
    const usable = usableProfiles(parent).map(({ name }) => name);
    throw refused(`There is no profile named ${name} (there are: ${usable.join(", ")}).`);
  }
  const started = childrenOf(services.store, runId).filter(({ resumedFromRunId }) => resumedFromRunId === null);
  const taken = started.map(({ profile }) => profile);
  const noSlot = needsSlot && whyNoSlot(config.subagents, taken, name);
  if (noSlot) throw refused(noSlot);
  return profile;
}

function stoppedChild({ services, runId: parentRunId }: Run, runId: string) {
  const child = childrenOf(services.store, parentRunId).find((child) => child.runId === runId);
  if (!child) throw refused(`${runId} is not a subagent of this run.`);
  if (child.continuedAsRunId) throw refused(`${runId} was already continued as ${child.continuedAsRunId}.`);
  if (child.endedAt === null || child.status === "completed")
    throw refused(`${runId} is ${child.status}, not stopped.`);
  return child;
}
