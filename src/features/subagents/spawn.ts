/** Starts a subagent, for the model or for a host: checks the limits, narrows the parent's configuration, picks the model. */

import { messageOf } from "../../lib/errors.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { RunConfig, SubagentLimits } from "../../protocol/run-config.ts";
import { REPLAY, splitRef } from "../../providers/built-in.ts";
import { newestOfFamily } from "../../providers/catalogue.ts";
import type { Model } from "../../providers/model.ts";
import { openModel } from "../../providers/open-model.ts";
import { findProvider } from "../../providers/providers.ts";
import type { Run } from "../../runtime/feature.ts";
import { checkCostLimit } from "../../runtime/run-config.ts";
import type { Profile } from "../agents/index.ts";
import { childVariant, continuedVariant } from "../variants/index.ts";
import { childrenOf, limitFor } from "./children.ts";
import { profilesOf, usableProfiles, whyNotInPlan } from "./profiles.ts";

interface SpawnRequest {
  title: string;
  brief: string;
  agent?: string | undefined;
  tools?: string[] | undefined;
  continue?: string | undefined;
}

/** A refusal throws, and creates no run. A child that cannot start is still a run, which has failed. */
export async function spawnChild(parent: Run, request: SpawnRequest) {
  const { services } = parent;
  function check() {
    const stopped = request.continue === undefined ? undefined : stoppedChild(parent, request.continue);
    return { stopped, profile: checkSpawn(parent, stopped ? stopped.profile : (request.agent ?? null), !stopped) };
  }
  const { stopped, profile } = check();

  const earlier = stopped && services.store.runs.inputs(stopped.runId);
  const tools = earlier?.config.tools.filter((tool) => request.tools?.includes(tool) ?? true) ?? request.tools;
  const optional = services.features.filter(({ id }) => parent.config.features.includes(id));
  const toolsOf = Object.fromEntries(optional.map(({ id, tools = [] }) => [id, tools.map(({ name }) => name)]));
  const title = services.redactor.redactDeep(request.title);
  const { config, unavailableTools } = childConfig(parent.config, { title, profile, tools }, toolsOf);

  let { model } = parent;
  let failure: string | undefined;
  try {
    model = await childModel(parent, isForOtherModels(profile, parent) ? null : profile?.model);
    checkCostLimit(config, model);
    const variant = earlier ? continuedVariant(services, earlier.config) : childVariant(services, config, profile);
    Object.assign(config, variant);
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

/** The gate has checked plan mode for the model's call. This check applies to a host's call too. */
function checkSpawn(parent: Run, name: string | null, needsSlot: boolean) {
  const { config, runId, services } = parent;
  const notInPlan = config.plan && whyNotInPlan(parent, name);
  if (notInPlan) throw new XagentError("plan_mode", notInPlan);
  if ((config.subagent?.depth ?? 0) >= config.subagents.maxDepth)
    throw invalidRequest("This run may not start subagents.");

  const profile = profilesOf(parent).find((profile) => profile.name === name);
  if (name !== null && !profile) {
    const usable = usableProfiles(parent).map(({ name }) => name);
    throw invalidRequest(`There is no profile named ${name} (there are: ${usable.join(", ")}).`);
  }
  const started = childrenOf(services.store, runId).filter(({ resumedFromRunId }) => resumedFromRunId === null);
  const taken = started.map(({ profile }) => profile);
  const noSlot = needsSlot && whyNoSlot(config.subagents, taken, name);
  if (noSlot) throw invalidRequest(noSlot);
  return profile;
}

/** `taken` has the profile of each slot in use. */
function whyNoSlot(limits: SubagentLimits, taken: (string | null)[], profile: string | null): string | undefined {
  if (taken.length >= limits.maxChildren) return `This run may start ${limits.maxChildren} subagents in all, and has.`;
  const limit = limitFor(limits, profile);
  if (taken.filter((name) => name === profile).length < limit) return undefined;
  return `This run may start ${limit} with ${profile === null ? "no profile" : `the profile ${profile}`}, and has.`;
}

function stoppedChild({ services, runId: parentRunId }: Run, runId: string) {
  const child = childrenOf(services.store, parentRunId).find((child) => child.runId === runId);
  if (!child) throw invalidRequest(`${runId} is not a subagent of this run.`);
  if (child.continuedAsRunId) throw invalidRequest(`${runId} was already continued as ${child.continuedAsRunId}.`);
  if (child.endedAt === null || child.status === "completed")
    throw invalidRequest(`${runId} is ${child.status}, not stopped.`);
  return child;
}

/** Research for a plan should be brief. At these limits the child is asked for what it has found. */
const PLAN_LIMITS = { toolCalls: 40, minutes: 10 };

const TOP_LEVEL_ONLY = ["ask_user", "session_name"];
const SPAWNING = ["spawn_subagent", "wait_subagents"];

/** A model is offered `edit` or `apply_patch`, and a list may name either. */
const capabilityOf = (tool: string) => (tool === "apply_patch" ? "edit" : tool);
const includesTool = (list: string[], tool: string) => list.some((name) => capabilityOf(name) === capabilityOf(tool));

/** Zero is no limit. */
const lower = (limit: number, most: number) => Math.min(limit || most, most);

interface Child {
  title: string;
  profile: Profile | undefined;
  tools: string[] | undefined;
}

/** A child's configuration is never wider than its parent's. `optionalTools` maps each optional feature to its tools. */
export function childConfig(
  parent: RunConfig,
  { title, profile, tools }: Child,
  optionalTools: Record<string, string[]>,
) {
  const depth = (parent.subagent?.depth ?? 0) + 1;
  const features = parent.features.filter((id) => profile?.plugins?.includes(id) ?? true);
  const withheld = [
    ...TOP_LEVEL_ONLY,
    ...(depth >= parent.subagents.maxDepth ? SPAWNING : []),
    ...(profile?.disallowedTools ?? []),
    ...Object.entries(optionalTools).flatMap(([id, tools]) => (features.includes(id) ? [] : tools)),
  ];
  const allowlists = [profile?.tools, tools].filter((list) => !!list);
  const granted = parent.tools.filter(
    (tool) => !includesTool(withheld, tool) && allowlists.every((list) => includesTool(list, tool)),
  );

  const { toolCalls, minutes } = parent.limits;
  const planLimits = {
    toolCalls: lower(toolCalls, PLAN_LIMITS.toolCalls),
    minutes: lower(minutes, PLAN_LIMITS.minutes),
  };
  const config: RunConfig = {
    ...parent,
    effort: profile?.effort ?? parent.effort,
    fastMode: false,
    questions: false,
    outputSchema: null,
    until: undefined,
    requiredSkills: [],
    tools: granted,
    features,
    plugins: parent.plugins.filter(({ name }) => profile?.plugins?.includes(name) ?? true),
    limits: { ...parent.limits, ...(parent.plan && planLimits), slices: 1 },
    subagent: {
      title,
      profile: profile?.name ?? null,
      color: profile?.color ?? "blue",
      role: profile?.role ?? "",
      depth,
    },
  };
  const unavailableTools = [...new Set(tools ?? profile?.tools ?? [])].filter((tool) => !includesTool(granted, tool));
  return { config, unavailableTools };
}

/** The short model names that other agents' profiles use. */
const MODEL_FAMILIES = ["opus", "sonnet", "haiku", "fable"];

/** A profile picks a model on the parent's provider and account. It may come from a repository, so it picks no endpoint. */
async function childModel(parent: Run, wanted: string | null | undefined): Promise<Model> {
  const { config, services } = parent;
  const { provider } = splitRef(config.model);
  if (provider === REPLAY) return parent.model;
  const isFamily = MODEL_FAMILIES.includes(wanted?.toLowerCase() ?? "");
  // If this provider has no such model family, the profile was written for another provider. That is no error.
  const id = isFamily
    ? newestOfFamily(findProvider(provider, services.userConfig(), services.env), wanted?.toLowerCase() ?? "")
    : wanted?.replace(`${provider}/`, "");
  if (!id || `${provider}/${id}` === config.model) return parent.model;
  if (id.includes("/") && !splitRef(config.model).id.includes("/")) {
    throw new Error(
      `Its profile names the model ${wanted}, but a subagent stays on its parent's provider, ${provider}.`,
    );
  }
  const { account, workingDirectory } = config;
  const choice = { model: `${provider}/${id}`, account: account ?? undefined, workingDirectory };
  return openModel(choice, services.userConfig(), services);
}

/** Another agent's profile names that agent's models, which a parent on another maker's model cannot reach. */
function isForOtherModels(profile: Profile | undefined, { config }: Run): boolean {
  if (profile?.source !== "claude" && profile?.source !== "codex") return false;
  const maker = /^(claude|gpt)-/.exec(profile.model ?? "")?.[1];
  return maker !== undefined && !config.model.includes(maker);
}
