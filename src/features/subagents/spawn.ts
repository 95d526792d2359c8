/** Starting a child, for the model and for a host alike. */

import { messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { textPart } from "../../protocol/conversation.ts";
import { XagentError } from "../../protocol/errors.ts";
import { begin, beginContinuation } from "../../runtime/run/begin.ts";
import { drive } from "../../runtime/run/drive.ts";
import { checkCostLimit } from "../../runtime/run/limits.ts";
import { firstSlice, Run } from "../../runtime/run/run.ts";
import { tellSections } from "../../runtime/run/tell-sections.ts";
import { childModel } from "./child-model.ts";
import { childPins } from "./child-pins.ts";
import { childVariant } from "./child-variant.ts";
import { childrenOf, whyNoSlot } from "./family.ts";
import { profilesOf, usableProfiles, whyNotInPlan } from "./profiles.ts";

interface SpawnRequest {
  title: string;
  brief: string;
  agent?: string | undefined;
  tools?: string[] | undefined;
  continue?: string | undefined;
}

/** The slots of spawns that are still opening their model. */
const reserved = new WeakMap<Run, Set<{ profile: string | null }>>();

const refused = (why: string) => new XagentError("invalid_request", why);

/** A refusal throws, and creates no run. A child that cannot start is still a run, which has failed. */
export async function spawnChild(parent: Run, request: SpawnRequest) {
  const { services, sessionId } = parent;
  const { store } = services;
  const stopped = request.continue === undefined ? undefined : stoppedChild(parent, request.continue);
  const profile = admit(parent, stopped ? stopped.profile : (request.agent ?? null), !stopped);

  const earlier = stopped && store.runs.terms(stopped.runId);
  const tools = earlier?.config.tools.filter((tool) => request.tools?.includes(tool) ?? true) ?? request.tools;
  const optional = parent.features.flatMap(({ id, optional, tools = [] }) =>
    optional ? [[id, tools.map(({ name }) => name)]] : [],
  );
  const title = services.redactor.redactDeep(request.title);
  const { config, unavailableTools } = childPins(
    parent.config,
    { title, profile, tools },
    Object.fromEntries(optional),
  );

  const slot = { profile: profile?.name ?? null };
  const slots = reserved.getOrInsertComputed(parent, () => new Set());
  if (!stopped) slots.add(slot);
  let model = parent.terms.model;
  let failure: string | undefined;
  try {
    model = await childModel(parent, profile?.model);
    checkCostLimit(config, model);
    const { variant, plugins } = await childVariant(services, config, profile, earlier?.config);
    Object.assign(config, { variant, plugins });
  } catch (error) {
    failure = `The subagent could not start. ${messageOf(error)}`;
  }
  slots.delete(slot);

  const child = new Run(services, {
    ...firstSlice(),
    ...(stopped && { checklist: stopped.checklist, resumedFromRunId: stopped.runId }),
    sessionId,
    child: { parent, transcriptId: stopped?.transcriptId ?? newId("ses") },
    config: { ...config, model: model.ref },
    model,
    tools: parent.terms.tools.filter(({ name }) => config.tools.includes(name)),
    policy: parent.policy,
    purse: parent.terms.purse,
    request: earlier?.request ?? request.brief,
  });
  store.transaction(() => {
    if (parent.signal.aborted)
      throw new XagentError("run_not_live", `${parent.runId} has stopped, and can start no subagent.`);
    if (stopped) {
      beginContinuation(child, stoppedChild(parent, stopped.runId).runId);
    } else {
      store.sessions.create(child.transcriptId, config.workspaceRoot, config.workingDirectory, sessionId);
      begin(child);
      tellSections(child);
    }
    child.transcript.append({ kind: "request", parts: [textPart(request.brief)] });
  });
  if (failure) child.stop({ code: "invalid_request", reason: failure });
  drive(child);
  return { runId: child.runId, title, profile: slot.profile, tools: config.tools, unavailableTools };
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
  const taken = [...started, ...(reserved.get(parent) ?? [])].map(({ profile }) => profile);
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
