/** Goes on from a stopped run. It either throws before anything is stored, or returns a run that will settle. */

import { joinRequests } from "../../agent/prompt/notes.ts";
import { pluginsStillAllowed } from "../../features/variants/pin.ts";
import { realFolder } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { LimitOverrides, Permission, RunConfig } from "../../protocol/run-config.ts";
import { openModel } from "../../providers/open-model.ts";
import { pinNetwork, widenBoundary } from "../../sandbox/boundary/boundary.ts";
import type { HostExtras } from "../method.ts";
import type { Services } from "../services.ts";
import { enabledFeatures } from "../switches.ts";
import { assertKeepsPolicy, beginContinuation } from "./begin.ts";
import { drive } from "./drive.ts";
import { checkCostLimit, resolveLimits } from "./limits.ts";
import { settleAbandoned } from "./liveness.ts";
import { checkAllow, featureTools, offeredTools } from "./offered-tools.ts";
import { continuedPermission } from "./permission.ts";
import { firstSlice, Run } from "./run.ts";
import { settingsOf } from "./settings.ts";

interface Continuation {
  runId: string;
  limits?: LimitOverrides | undefined;
  attended?: boolean | undefined;
  permission?: Permission | undefined;
  allow?: string[] | undefined;
}

export async function continueRun(services: Services, asked: Continuation, host: HostExtras): Promise<Run> {
  const { store } = services;
  const { runId } = asked;
  await settleAbandoned(services);
  const { sessionId, checklist } = continuable(services, runId);
  const { config: old, request } = store.runs.terms(runId);
  if (old.subagent)
    throw new XagentError("invalid_request", `${runId} is a subagent. Only its parent can continue it.`);
  assertKeepsPolicy(runId, old, host);

  const { config, model, tools, notices } = await renewTerms(services, old, sessionId, asked, host);
  const run = new Run(services, {
    ...firstSlice(),
    sessionId,
    config,
    model,
    tools,
    policy: host.policy,
    request: joinRequests(request, store.steering.delivered(runId)),
    checklist,
    resumedFromRunId: runId,
  });
  store.transaction(() => {
    continuable(services, runId);
    store.sessions.move(sessionId, config.workspaceRoot, config.workingDirectory);
    beginContinuation(run, runId);
    for (const notice of notices) run.emit({ type: "notice", ...notice });
  });
  drive(run);
  return run;
}

/** The old config, less whatever has been turned off or lost since. */
async function renewTerms(
  services: Services,
  old: RunConfig,
  sessionId: string,
  asked: Continuation,
  host: HostExtras,
) {
  const userConfig = services.userConfig();
  services.learnCredentials(userConfig);
  const workingDirectory = realFolder(old.workingDirectory);
  const model = await openModel(
    { model: old.model, account: old.account ?? undefined, workingDirectory },
    userConfig,
    services,
  );
  const attended = asked.attended ?? old.attended;
  const plugins = await pluginsStillAllowed(services, old);
  // An open network stays open only while the settings still ask for one.
  const wasOpen = old.sandbox.network && !old.sandbox.hosts;
  const kept = { ...old.sandbox, ...(wasOpen && pinNetwork(userConfig.sandbox.network)) };
  const { sandbox, allow } = widenBoundary(kept, workingDirectory, [], asked.allow ?? [], userConfig);
  checkAllow({ ...old, sandbox, allow }, [...featureTools(services), ...host.tools]);
  const site = old.kind === "main" ? { services, boundary: sandbox, plugins, sessionId } : undefined;
  const tools = offeredTools(services, { model, config: userConfig, attended, site }, host).filter(({ name }) =>
    old.tools.includes(name),
  );
  const lostItsPerson = old.attended && !attended;
  const notices: Notice[] = [];
  const config = {
    ...old,
    sandbox,
    allow: [...new Set([...old.allow, ...allow])],
    attended,
    questions: attended && old.questions,
    permission: continuedPermission(old, asked, userConfig, notices),
    fastMode:
      old.fastMode && !lostItsPerson && !!settingsOf(services.store, sessionId).fastMode && !model.whyNoFastMode,
    tools: tools.map(({ name }) => name),
    features: old.features.filter((id) => enabledFeatures(services).some((feature) => feature.id === id)),
    plugins,
    hostPolicy: host.policy !== undefined,
    limits: resolveLimits(model.contextWindow, old.limits, asked.limits),
  };
  checkCostLimit(config, model);
  return { config, model, tools, notices };
}

function continuable({ store }: Services, runId: string) {
  const record = store.runs.get(runId);
  if (record.endedAt === null)
    throw new XagentError("session_busy", `${runId} is still live. Wait for it, or steer it.`);
  if (record.continuedAsRunId) {
    throw new XagentError(
      "invalid_request",
      `${runId} was already continued as ${record.continuedAsRunId}. Continue that one.`,
    );
  }
  if (record.status === "completed" || store.runs.terms(runId).request === "") {
    throw new XagentError(
      "invalid_request",
      `${runId} has no work left. Send session ${record.sessionId} a new request.`,
    );
  }
  if (!store.entries.walkBack(record.transcriptId).some((entry) => entry.runId === runId)) {
    throw new XagentError(
      "invalid_request",
      `${runId} is on another branch of its session. Move to that branch first.`,
    );
  }
  return record;
}
