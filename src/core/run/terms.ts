/** Settles a run's terms. A parameter beats the environment, then the session's setting, then config.json. */

import type { Notice } from "../../protocol/events.ts";
import type { JsonObject, LimitOverrides, Pins, SubagentLimits } from "../../protocol/pins.ts";
import type { SessionSettings } from "../../protocol/records.ts";
import { keyVariables } from "../accounts/credentials.ts";
import type { HostExtras } from "../method.ts";
import { enabledPlugins } from "../plugins/enabled.ts";
import { enabledFeatures } from "../plugins/switches.ts";
import { openModel } from "../providers/open-model.ts";
import type { Services } from "../services.ts";
import { pinVariant } from "../variants/pin.ts";
import { drawBoundary, widenBoundary } from "../workspace/boundary.ts";
import { isFolder, realPath } from "../workspace/paths.ts";
import { chooseModel, standingEffort, whyFastIsOff } from "./choose-model.ts";
import { checkCostLimit, resolveLimits, resolveSubagentLimits } from "./limits.ts";
import { checkAllow, featureTools, offeredTools } from "./offered-tools.ts";
import { firstPermission } from "./permission.ts";
import { narrow, type Special } from "./special.ts";

export const PRODUCT_NAME = "Xingular Agent";

export interface Wishes extends SessionSettings {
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

export async function resolveTerms(services: Services, wishes: Wishes, session: SessionSettings, host: HostExtras) {
  const config = services.config();
  services.learnCredentials(config);
  const choice = chooseModel(services, config, wishes, session);
  const { sandbox, allow } = widenBoundary(
    drawBoundary(choice.workingDirectory, services.home, config, keyVariables(config)),
    choice.workingDirectory,
    // A folder that has gone since it was added must not lock the person out of the session.
    [...(session.addDirs ?? []).filter((dir) => isFolder(dir) && realPath(dir) === dir), ...(wishes.addDirs ?? [])],
    wishes.allow ?? [],
    config,
  );
  const model = await openModel(choice, config, services);
  const notices: Notice[] = [];

  const attended = wishes.attended ?? false;
  const canBeAsked = attended || !!wishes.special?.questions;
  const variantRef = wishes.variant ?? session.variant ?? config.variant;
  const installed = wishes.special?.enclosure ? [] : enabledPlugins(services);
  const { variant, plugins } = await pinVariant(services, variantRef, installed, notices);
  const site = wishes.special ? undefined : { services, boundary: sandbox, plugins, sessionId: wishes.sessionId };
  const tools = offeredTools(services, { model, config, attended: canBeAsked, site }, host);
  // Fast mode may cost more, so a run that nobody watches has it only by asking.
  const wantsFast = wishes.fastMode ?? (attended && !!session.fastMode);
  if (wantsFast && model.whyNoFastMode) notices.push(whyFastIsOff(model));

  const pins: Pins = {
    kind: wishes.special?.kind ?? "main",
    account: model.account,
    model: model.ref,
    effort: wishes.effort ?? standingEffort(services, config, session),
    fastMode: wantsFast && !model.whyNoFastMode,
    attended,
    permission: firstPermission(wishes, [session.permission, config.permission], notices),
    allow,
    tools: tools.map(({ name }) => name),
    features: enabledFeatures(services).flatMap(({ id, optional }) => (optional ? id : [])),
    variant,
    plugins,
    requiredSkills: wishes.requiredSkills ?? [],
    plan: wishes.plan ?? false,
    planShell: config.plan.shell,
    questions: canBeAsked && (wishes.questions ?? true),
    subagents: resolveSubagentLimits(wishes.subagents),
    subagent: null,
    hostPolicy: host.policy !== undefined,
    workingDirectory: choice.workingDirectory,
    workspaceRoot: sandbox.root,
    sandbox,
    web: { allowHosts: config.web?.allowHosts ?? [], search: config.web?.search, searchUrl: config.web?.searchUrl },
    limits: resolveLimits(model.contextWindow, config.limits, wishes.limits),
    productName: wishes.productName ?? host.productName ?? config.productName ?? PRODUCT_NAME,
    outputSchema: wishes.outputSchema ?? null,
  };
  checkAllow(pins, [...featureTools(services), ...host.tools]);
  checkCostLimit(pins, model);

  const settings: SessionSettings = {
    model: model.ref,
    account: choice.account,
    effort: wishes.effort ?? session.effort,
    fastMode: (wishes.fastMode ?? session.fastMode ?? false) && !model.whyNoFastMode,
  };
  const terms = { pins, model, tools, notices, settings };
  return wishes.special ? { ...terms, ...narrow(terms, wishes.special, services.features) } : terms;
}
