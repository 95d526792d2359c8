/** Fixes a run's configuration. docs/customizing.md says which source of a setting wins. */

import { compilePrefix } from "../agent/prompt/prefix.ts";
import { isFolder, realFolder, realPath } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Notice } from "../protocol/events.ts";
import type { SessionSettings } from "../protocol/records.ts";
import type {
  Boundary,
  JsonObject,
  LimitOverrides,
  RunConfig,
  RunKind,
  SubagentLimits,
} from "../protocol/run-config.ts";
import { REPLAY, splitRef } from "../providers/built-in.ts";
import { keyVariables } from "../providers/keys.ts";
import type { Model } from "../providers/model.ts";
import { describeModel, openModel } from "../providers/open-model.ts";
import { createBoundary, networkFields, widenBoundary } from "../sandbox/boundary/boundary.ts";
import { grantedPath, grantNames } from "../sandbox/boundary/grants.ts";
import { grantedRule } from "../sandbox/network/rules.ts";
import { resolveLimits } from "./config.ts";
import type { HostExtras } from "./method.ts";
import { bareProject, configureFeatures, narrowedBoundary, pluginsOf, projectContext } from "./project.ts";
import type { Services } from "./services.ts";
import {
  chooseModel,
  continuedPermission,
  defaultEffort,
  firstPermission,
  keptSettings,
  settingsOf,
  whyFastIsOff,
} from "./session.ts";
import { enabledFeatures, isSwitchedOn } from "./switches.ts";
import type { RunFacts, Tool } from "./tool.ts";
import { isWatched } from "./watchers.ts";

export const PRODUCT_NAME = "Xingular Agent";

export interface RunOptions extends SessionSettings {
  cwd?: string | undefined;
  sessionId?: string | undefined;
  special?: Special | undefined;
  attended?: boolean | undefined;
  /** It works on what the session already holds, as a compaction does, so it stays on the session's model. */
  isFollowUp?: boolean | undefined;
  questions?: boolean | undefined;
  subagents?: Partial<SubagentLimits> | undefined;
  requiredSkills?: string[] | undefined;
  allow?: string[] | undefined;
  limits?: LimitOverrides | undefined;
  productName?: string | undefined;
  outputSchema?: JsonObject | undefined;
  attempts?: number | undefined;
  models?: string[] | undefined;
}

/**
 * A run that xagent starts for a purpose of its own. Its session is not listed among the person's, history search does
 * not find it, and Full Permission never applies to it.
 */
export interface Special {
  kind: Exclude<RunKind, "main">;
  /** Of the tools that any run would have, those to keep. */
  tools?: string[] | undefined;
  /** Of the optional features that any run would have, those to keep. */
  features?: string[] | undefined;
  /** Paths to hide as xagent's own secrets are: no grant or approval uncovers them. */
  hide?: string[] | undefined;
  /**
   * For a trial: where it works. It also loses `sandbox.writable`, which trials would share, and the person's own
   * instructions, skills, profiles and plugins, which another machine would lack.
   */
  enclosure?: Boundary["enclosure"];
  offline?: boolean | undefined;
  /** Whoever starts it answers its questions, though no person attends it. */
  questions?: boolean | undefined;
  /** The session that it is about. It is removed with that one. */
  about?: string | undefined;
  /** The person has just asked for it and waits for its result, so it is no background use of their plan. */
  isAwaited?: boolean | undefined;
  /** For a run that only looks at a record. This is all that it is told: no feature's section reaches it. */
  briefing?: { system: string; record(maxTokens: number): string } | undefined;
}

export async function resolveRunConfig(
  services: Services,
  options: RunOptions & { cwd: string; sessionId: string; needsModel: boolean },
  host: HostExtras,
) {
  const { special, sessionId, attended = false } = options;
  const session = settingsOf(services.store, sessionId);
  const userConfig = services.userConfig();
  services.learnCredentials(userConfig);
  const kept = keptSettings(services.store, sessionId, options);
  const choice = chooseModel(
    services,
    userConfig,
    { ...options, model: options.model ?? options.models?.[0] ?? kept.model },
    session,
  );
  const { workingDirectory } = choice;
  const { sandbox, allow } = widenBoundary(
    createBoundary(workingDirectory, services.home, userConfig, keyVariables(userConfig)),
    workingDirectory,
    // A folder that has gone since it was added must not lock the person out of the session.
    [...(session.addDirs ?? []).filter((dir) => isFolder(dir) && realPath(dir) === dir), ...(options.addDirs ?? [])],
    options.allow ?? [],
    userConfig,
  );
  const model = await (options.needsModel ? openModel : describeModel)(choice, userConfig, services);

  const notices: Notice[] = [];
  const canBeAsked = attended || !!special?.questions;
  // Fast mode may cost more, so a run that nobody watches has it only by asking.
  const wantsFast = options.needsModel && (options.fastMode ?? (attended && !!session.fastMode));
  const bare = bareProject(services, sandbox, workingDirectory);
  const plugins = special?.enclosure ? [] : pluginsOf(bare);
  const variant = options.variant ?? session.variant;
  const [until, protect] = [options.until ?? session.until, [...(session.protect ?? []), ...(options.protect ?? [])]];
  const fromFeatures = await configureFeatures({
    services,
    options: { ...options, variant, until, protect },
    plugins,
    notices,
  });
  if (wantsFast && model.whyNoFastMode) notices.push(whyFastIsOff(model));

  const draft: RunConfig = {
    kind: special?.kind ?? "main",
    account: model.account,
    model: model.ref,
    effort: options.effort ?? kept.effort ?? defaultEffort(services, userConfig, session),
    fastMode: wantsFast && !model.whyNoFastMode,
    attended,
    // A detached run can ask, but nobody watches it, so it has Full Permission only by asking for it.
    permission: firstPermission(
      { ...options, attended: attended && !services.isDetached },
      [session.permission, userConfig.permission],
      notices,
    ),
    allow,
    tools: [],
    features: enabledFeatures(services).flatMap(({ id, optional }) => (optional ? id : [])),
    plugins,
    requiredSkills: options.requiredSkills ?? [],
    plan: options.plan ?? false,
    questions: canBeAsked && (options.questions ?? true),
    subagent: null,
    hostPolicy: host.policy !== undefined,
    workingDirectory,
    workspaceRoot: sandbox.root,
    sandbox: narrowedBoundary(bare),
    limits: resolveLimits(model.contextWindow, userConfig.limits, options.limits),
    productName: options.productName ?? host.productName ?? userConfig.productName ?? PRODUCT_NAME,
    outputSchema: options.outputSchema ?? null,
    ...WITHOUT_FEATURES,
    ...fromFeatures,
  };
  checkAllow(draft, [...featureTools(services), ...host.tools]);
  checkCostLimit(draft, model);

  let config = special ? narrow(draft, special) : draft;
  for (const feature of "prompt" in options ? services.features : [])
    config = (await feature.complete?.(config, services, notices)) ?? config;
  // A script's environment holds for its own run, and does not replace the model that a person chose.
  const { model: chosenModel } = keptSettings(services.store, sessionId, { attended: true });
  const keepsModel = chosenModel !== undefined && options.model === undefined && chosenModel !== model.ref;
  const settings: SessionSettings = {
    ...(!keepsModel && { model: model.ref, account: choice.account }),
    effort: options.effort ?? session.effort,
    fastMode: (options.fastMode ?? session.fastMode ?? false) && !model.whyNoFastMode,
  };
  const facts = { model, config: userConfig, attended: canBeAsked, sessionId };
  return { ...withTools(services, config, facts, host, special?.tools), model, notices, settings };
}

/** The stored format has these fields, whether or not the features that set them exist. */
const WITHOUT_FEATURES = {
  variant: null,
  planShell: false,
  web: { allowHosts: [] },
  subagents: { maxChildren: 0, maxByProfile: {}, maxOther: 0, maxUnprofiled: 0, maxDepth: 0 },
} satisfies Partial<RunConfig>;

/** For a run that continues another: the old configuration, less whatever has been turned off or lost since. */
export async function renewRunConfig(
  services: Services,
  previous: RunConfig,
  options: RunOptions & { sessionId: string },
  host: HostExtras,
) {
  const { sessionId, attended = previous.attended } = options;
  const userConfig = services.userConfig();
  services.learnCredentials(userConfig);
  const workingDirectory = realFolder(previous.workingDirectory);
  const choice = { model: previous.model, account: previous.account ?? undefined, workingDirectory };
  const model = await openModel(choice, userConfig, services);
  // An open network stays open only while the settings still ask for one.
  const wasOpen = previous.sandbox.network && !previous.sandbox.hosts;
  const kept = { ...previous.sandbox, ...(wasOpen && networkFields(userConfig.sandbox.network)) };
  const { sandbox, allow } = widenBoundary(kept, workingDirectory, [], options.allow ?? [], userConfig);
  checkAllow({ ...previous, sandbox, allow }, [...featureTools(services), ...host.tools]);

  const notices: Notice[] = [];
  const keepsFast = (attended || !previous.attended) && !!settingsOf(services.store, sessionId).fastMode;
  const plugins = previous.plugins.filter(({ name }) => isSwitchedOn(services, name));
  const config: RunConfig = {
    ...previous,
    sandbox: narrowedBoundary(bareProject(services, sandbox, workingDirectory)),
    allow: [...new Set([...previous.allow, ...allow])],
    attended,
    questions: attended && previous.questions,
    permission: continuedPermission(previous, options, userConfig, notices),
    fastMode: previous.fastMode && keepsFast && !model.whyNoFastMode,
    features: previous.features.filter((id) => enabledFeatures(services).some((feature) => feature.id === id)),
    plugins,
    hostPolicy: host.policy !== undefined,
    limits: resolveLimits(model.contextWindow, previous.limits, options.limits),
    ...(await configureFeatures({ services, options, plugins, previous, notices })),
  };
  checkCostLimit(config, model);
  checkBackgroundUse(services, sessionId, config, model);
  const facts = { model, config: userConfig, attended, sessionId };
  return { ...withTools(services, config, facts, host, previous.tools), model, notices };
}

export const featureTools = (services: Services): Tool[] =>
  enabledFeatures(services).flatMap(({ tools }) => tools ?? []);

/** Adds the tools that are of use in the run. With `only`, no others. */
function withTools(
  services: Services,
  config: RunConfig,
  { sessionId, ...facts }: Omit<RunFacts, "env" | "project"> & { sessionId: string },
  host: HostExtras,
  only: string[] | undefined,
) {
  const { kind, sandbox, workingDirectory, plugins, variant } = config;
  const project = projectContext({ services, sessionId, kind, boundary: sandbox, workingDirectory, plugins, variant });
  const features = services.features.filter(({ id, optional }) => !optional || config.features.includes(id));
  const tools = [...features.flatMap((feature) => feature.tools ?? []), ...host.tools].filter(
    (tool) => (only?.includes(tool.name) ?? true) && (tool.offered?.({ ...facts, project, env: services.env }) ?? true),
  );
  return { config: { ...config, tools: tools.map(({ name }) => name) }, tools, project };
}

export const prefixOf = ({ features }: Services, config: RunConfig, tools: Tool[]) =>
  compilePrefix(config, tools, features.map((feature) => feature.systemPrompt?.(config)).join(""));

/** A special run only ever has less than an ordinary one. */
function narrow(config: RunConfig, { features, hide = [], enclosure, offline }: Special): RunConfig {
  const sandbox = {
    ...config.sandbox,
    secrets: [...config.sandbox.secrets, ...hide.map((path) => realPath(path))],
    ...(enclosure && { enclosure, writable: [], added: [] }),
    ...(offline && { network: false, hosts: [] }),
  };
  return { ...config, sandbox, features: config.features.filter((id) => features?.includes(id) ?? true) };
}

function checkAllow({ allow, sandbox }: RunConfig, tools: Tool[]) {
  const known = [...tools.map(({ name }) => name), ...grantNames(sandbox)];
  const twice = allow.find((name) => known.indexOf(name) !== known.lastIndexOf(name));
  if (twice)
    throw new XagentError(
      "invalid_request",
      `${twice} names both a tool and a grant, so it cannot be allowed. Rename one.`,
    );
  const unknown = allow.find((name) => !known.includes(name) && !grantedPath(name) && !grantedRule(name));
  if (unknown === undefined) return;
  throw new XagentError(
    "invalid_request",
    `--allow ${unknown}: no such tool or grant. Choose from: ${known.join(", ")}, write:<path>, net:<host>.`,
  );
}

export function checkBackgroundUse(
  services: Services,
  sessionId: string,
  { attended }: RunConfig,
  { whyNotUnattended }: Model,
) {
  if (!whyNotUnattended || (attended && isWatched(services, sessionId))) return;
  throw new XagentError("invalid_config", whyNotUnattended);
}

export function checkCostLimit({ limits, fastMode }: RunConfig, model: Model) {
  if (limits.costUsd > 0 && fastMode && model.unpricedWhenFast) {
    throw new XagentError(
      "invalid_config",
      `A cost limit cannot be kept, because the price of ${model.ref} in fast mode is unknown. Turn fast mode off, or use --max-new-tokens.`,
    );
  }
  if (limits.costUsd === 0 || model.priced) return;
  if (splitRef(model.ref).provider === REPLAY) {
    throw new XagentError("invalid_config", "A recording has no price. Leave out the cost limit, or set it to 0.");
  }
  throw new XagentError(
    "invalid_config",
    `A cost limit cannot be kept, because the price of ${model.ref} is unknown. Set models["${model.ref}"].price in config.json, or use --max-new-tokens.`,
  );
}
