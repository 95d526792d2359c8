/** Settles a run's terms. A parameter beats the environment, then the session's setting, then config.json. */

import { pinVariant } from "../../features/variants/pin.ts";
import { isFolder, realPath } from "../../lib/paths.ts";
import type { Notice } from "../../protocol/events.ts";
import type { SessionSettings } from "../../protocol/records.ts";
import type { JsonObject, LimitOverrides, RunConfig, SubagentLimits } from "../../protocol/run-config.ts";
import { keyVariables } from "../../providers/keys.ts";
import { openModel } from "../../providers/open-model.ts";
import { createBoundary, widenBoundary } from "../../sandbox/boundary/boundary.ts";
import type { HostExtras } from "../method.ts";
import { enabledPlugins } from "../plugins.ts";
import type { Services } from "../services.ts";
import { enabledFeatures } from "../switches.ts";
import { chooseModel, standingEffort, whyFastIsOff } from "./choose-model.ts";
import { checkCostLimit, resolveLimits, resolveSubagentLimits } from "./limits.ts";
import { checkAllow, featureTools, offeredTools } from "./offered-tools.ts";
import { firstPermission } from "./permission.ts";
import { narrow, type Special } from "./special.ts";

export const PRODUCT_NAME = "Xingular Agent";

export interface RunOptions extends SessionSettings {
  cwd: string;
  sessionId?: string | undefined;
  special?: Special | undefined;
  attended?: boolean | undefined;
  plan?: boolean | undefined;
  questions?: boolean | undefined;
  subagents?: Partial<SubagentLimits> | undefined;
  requiredSkills?: string[] | undefined;
  allow?: string[] | undefined;
  limits?: LimitOverrides | undefined;
  productName?: string | undefined;
  outputSchema?: JsonObject | undefined;
}

export async function resolveTerms(services: Services, wishes: RunOptions, session: SessionSettings, host: HostExtras) {
  const userConfig = services.userConfig();
  services.learnCredentials(userConfig);
  const choice = chooseModel(services, userConfig, wishes, session);
  const { sandbox, allow } = widenBoundary(
    createBoundary(choice.workingDirectory, services.home, userConfig, keyVariables(userConfig)),
    choice.workingDirectory,
    // A folder that has gone since it was added must not lock the person out of the session.
    [...(session.addDirs ?? []).filter((dir) => isFolder(dir) && realPath(dir) === dir), ...(wishes.addDirs ?? [])],
    wishes.allow ?? [],
    userConfig,
  );
  const model = await openModel(choice, userConfig, services);
  const notices: Notice[] = [];

  const attended = wishes.attended ?? false;
  const canBeAsked = attended || !!wishes.special?.questions;
  const variantRef = wishes.variant ?? session.variant ?? userConfig.variant;
  const installed = wishes.special?.enclosure ? [] : enabledPlugins(services);
  const { variant, plugins } = await pinVariant(services, variantRef, installed, notices);
  const site = wishes.special ? undefined : { services, boundary: sandbox, plugins, sessionId: wishes.sessionId };
  const tools = offeredTools(services, { model, config: userConfig, attended: canBeAsked, site }, host);
  // Fast mode may cost more, so a run that nobody watches has it only by asking.
  const wantsFast = wishes.fastMode ?? (attended && !!session.fastMode);
  if (wantsFast && model.whyNoFastMode) notices.push(whyFastIsOff(model));

  const config: RunConfig = {
    kind: wishes.special?.kind ?? "main",
    account: model.account,
    model: model.ref,
    effort: wishes.effort ?? standingEffort(services, userConfig, session),
    fastMode: wantsFast && !model.whyNoFastMode,
    attended,
    permission: firstPermission(wishes, [session.permission, userConfig.permission], notices),
    allow,
    tools: tools.map(({ name }) => name),
    features: enabledFeatures(services).flatMap(({ id, optional }) => (optional ? id : [])),
    variant,
    plugins,
    requiredSkills: wishes.requiredSkills ?? [],
    plan: wishes.plan ?? false,
    planShell: userConfig.plan.shell,
    questions: canBeAsked && (wishes.questions ?? true),
    subagents: resolveSubagentLimits(wishes.subagents),
    subagent: null,
    hostPolicy: host.policy !== undefined,
    workingDirectory: choice.workingDirectory,
    workspaceRoot: sandbox.root,
    sandbox,
    web: {
      allowHosts: userConfig.web?.allowHosts ?? [],
      search: userConfig.web?.search,
      searchUrl: userConfig.web?.searchUrl,
    },
    limits: resolveLimits(model.contextWindow, userConfig.limits, wishes.limits),
    productName: wishes.productName ?? host.productName ?? userConfig.productName ?? PRODUCT_NAME,
    outputSchema: wishes.outputSchema ?? null,
  };
  checkAllow(config, [...featureTools(services), ...host.tools]);
  checkCostLimit(config, model);

  const settings: SessionSettings = {
    model: model.ref,
    account: choice.account,
    effort: wishes.effort ?? session.effort,
    fastMode: (wishes.fastMode ?? session.fastMode ?? false) && !model.whyNoFastMode,
  };
  const terms = { config, model, tools, notices, settings };
  return wishes.special ? { ...terms, ...narrow(terms, wishes.special, services.features) } : terms;
}
