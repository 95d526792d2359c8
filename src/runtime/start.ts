/** The one way to start a run. It either throws before anything is stored, or returns a run that will settle. */

import { joinRequests } from "../agent/prompt/notes.ts";
import { shareWindow } from "../agent/prompt/window.ts";
import { newId } from "../lib/ids.ts";
import type { Attachment } from "../protocol/content.ts";
import { textPart } from "../protocol/conversation.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Notice } from "../protocol/events.ts";
import type { RunConfig } from "../protocol/run-config.ts";
import type { Model } from "../providers/model.ts";
import type { Store } from "../store/store.ts";
import type { Run } from "./feature.ts";
import { LiveRun } from "./live-run.ts";
import { settleAbandoned } from "./liveness.ts";
import type { HostExtras } from "./method.ts";
import type { ProjectContext } from "./project.ts";
import { checkBackgroundUse, type RunOptions, renewRunConfig, resolveRunConfig } from "./run-config.ts";
import type { RunTask } from "./run-setup.ts";
import type { Services } from "./services.ts";
import { assertIdle, changeSettings } from "./session.ts";

export type RunRequest = RunOptions & { notices?: Notice[] | undefined } & (
    | { prompt: string; attachments?: Attachment[] | undefined }
    /** Goes on from a stopped run, with its configuration and a new budget. */
    | { continues: string }
    /** One call that the person makes. It needs no model. */
    | { call: Extract<RunTask, { kind: "call" }>["call"] }
    | { compact: { focus?: string | undefined } }
  );

export async function startRun(services: Services, request: RunRequest, host: HostExtras): Promise<Run> {
  const { store } = services;
  if ("continues" in request) {
    const { sessionId, config } = continuable(store, request.continues, host);
    const { notices, ...setup } = await renewRunConfig(services, config, { ...request, sessionId }, host);
    return store.transaction(() => {
      // Again, since another process may have continued it while the model was being opened.
      const task = { kind: "continue", ...continuable(store, request.continues, host) } as const;
      store.sessions.move(sessionId, config.workspaceRoot, config.workingDirectory);
      return LiveRun.start(services, { ...setup, sessionId, host, task, notices });
    });
  }

  // A new session cannot be held by a run whose process has died.
  if (request.sessionId !== undefined) await settleAbandoned(services);
  const session = request.sessionId === undefined ? undefined : store.sessions.get(request.sessionId);
  if (session && session.runKind !== (request.special?.kind ?? "main")) {
    const message = `${session.sessionId} is a ${session.runKind} session, and can only be read.`;
    throw new XagentError("invalid_request", message);
  }
  const cwd = request.cwd ?? session?.workingDirectory;
  if (cwd === undefined) throw new XagentError("invalid_params", "cwd: a new session needs a working folder.");
  const sessionId = session?.sessionId ?? newId("ses");

  const options = { isFollowUp: !("prompt" in request), ...request, cwd, sessionId, needsModel: !("call" in request) };
  const { settings, ...setup } = await resolveRunConfig(services, options, host);
  if ("prompt" in request && !request.special?.isAwaited)
    checkBackgroundUse(services, sessionId, setup.config, setup.model);
  const task = await taskOf(request, setup);
  const notices = [...(request.notices ?? []), ...setup.notices];
  const { workspaceRoot, workingDirectory, kind } = setup.config;
  return store.transaction(() => {
    if (!session) store.sessions.create(sessionId, workspaceRoot, workingDirectory, request.special?.about, kind);
    assertIdle(store, sessionId);
    if (task.kind === "request") {
      if (session) store.sessions.move(sessionId, workspaceRoot, workingDirectory);
      changeSettings(store, sessionId, settings);
    }
    const system = request.special?.briefing?.system;
    return LiveRun.start(services, { ...setup, sessionId, host, task, notices, system });
  });
}

async function taskOf(
  request: Exclude<RunRequest, { continues: string }>,
  { config, model, project }: { config: RunConfig; model: Model; project: ProjectContext },
): Promise<RunTask> {
  if ("call" in request) return { kind: "call", call: request.call };
  if ("compact" in request) return { kind: "compact", ...request.compact };
  const parts = [textPart(request.prompt), ...(await attachedParts(project, request.attachments, config))];
  const { keptTokens } = shareWindow(model.contextWindow, model.maxOutput);
  const record = request.special?.briefing?.record(keptTokens);
  return {
    kind: "request",
    request: request.prompt,
    parts: record === undefined ? parts : [...parts, textPart(record)],
  };
}

export async function attachedParts(project: ProjectContext, attachments: Attachment[] | undefined, config: RunConfig) {
  return attachments?.length ? (await import("./attachments.ts")).readAttachments(project, attachments, config) : [];
}

/** Throws unless the run can be continued. */
function continuable(store: Store, runId: string, host: HostExtras) {
  const refuse = (why: string) => new XagentError("invalid_request", `${runId} ${why}`);
  const { sessionId, transcriptId, status, endedAt, continuedAsRunId } = store.runs.get(runId);
  const { config, request } = store.runs.inputs(runId);
  if (endedAt === null) throw new XagentError("session_busy", `${runId} is still live. Wait for it, or steer it.`);
  if (continuedAsRunId) throw refuse(`was already continued as ${continuedAsRunId}. Continue that one.`);
  if (status === "completed" || !request) throw refuse(`has no work left. Send session ${sessionId} a new request.`);
  if (!store.entries.walkBack(transcriptId).some((entry) => entry.runId === runId))
    throw refuse("is on another branch of its session. Move to that branch first.");
  if (config.subagent) throw refuse("is a subagent. Only its parent can continue it.");
  assertKeepsPolicy(runId, config, host);
  return { sessionId, config, from: runId, request: joinRequests(request, store.steering.delivered(runId)) };
}

export function assertKeepsPolicy(runId: string, config: RunConfig, host: HostExtras) {
  if (!config.hostPolicy || host.policy) return;
  throw new XagentError("invalid_request", `${runId} ran under a host's policy. Go on with it from that host.`);
}
