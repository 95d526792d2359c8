/** Starts a run on a request. It either throws before anything is stored, or returns a run that will settle. */

import { resolve } from "node:path";
import { newId } from "../../lib/ids.ts";
import { expandTilde } from "../../lib/paths.ts";
import type { Attachment } from "../../protocol/content.ts";
import { textPart } from "../../protocol/conversation.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { HostExtras } from "../method.ts";
import type { Services } from "../services.ts";
import { assertIdle, begin } from "./begin.ts";
import { drive } from "./drive.ts";
import { settleAbandoned } from "./liveness.ts";
import { firstSlice, Run } from "./run.ts";
import { changeSettings, settingsOf } from "./settings.ts";
import { tellSections } from "./tell-sections.ts";
import { type RunOptions, resolveTerms } from "./terms.ts";

interface Request extends Omit<RunOptions, "cwd"> {
  prompt: string;
  cwd?: string | undefined;
  notices?: Notice[] | undefined;
  attachments?: Attachment[] | undefined;
}

export async function startRun(services: Services, request: Request, host: HostExtras): Promise<Run> {
  const { store } = services;
  if (request.sessionId !== undefined) await settleAbandoned(services);
  const session = request.sessionId === undefined ? undefined : store.sessions.get(request.sessionId);
  if (session && session.runKind !== (request.special?.kind ?? "main")) {
    throw new XagentError(
      "invalid_request",
      `${session.sessionId} is a ${session.runKind} session, and can only be read.`,
    );
  }
  const cwd = request.cwd ?? session?.workingDirectory;
  if (cwd === undefined) throw new XagentError("invalid_params", "cwd: a new session needs a working folder.");

  const before = session ? settingsOf(store, session.sessionId) : {};
  const { notices, settings, ...terms } = await resolveTerms(services, { ...request, cwd }, before, host);
  const parts = [textPart(request.prompt), ...(await attachedParts(services, request.attachments, terms.config))];

  const sessionId = session?.sessionId ?? newId("ses");
  const briefing = request.special?.briefing;
  const run = new Run(services, {
    ...terms,
    ...firstSlice(),
    sessionId,
    policy: host.policy,
    request: request.prompt,
    system: briefing?.system,
  });
  if (briefing) parts.push(textPart(briefing.record(run.window.keptTokens)));
  const { workspaceRoot, workingDirectory } = run.config;
  store.transaction(() => {
    if (session) assertIdle(store, sessionId);
    if (session) store.sessions.move(sessionId, workspaceRoot, workingDirectory);
    else store.sessions.create(sessionId, workspaceRoot, workingDirectory, request.special?.about, run.config.kind);
    changeSettings(store, sessionId, settings);
    begin(run, host.sender);
    for (const notice of [...(request.notices ?? []), ...notices]) run.emit({ type: "notice", ...notice });
    tellSections(run);
    run.transcript.append({ kind: "request", parts, from: host.sender });
  });
  drive(run);
  return run;
}

export async function attachedParts(services: Services, attachments: Attachment[] | undefined, config: RunConfig) {
  if (!attachments?.length) return [];
  const parts = await (await import("../attachments.ts")).attachmentParts(attachments, config);
  const paths = attachments.flatMap((one) =>
    "path" in one ? resolve(config.workingDirectory, expandTilde(one.path)) : [],
  );
  await (await import("../learn-secrets.ts")).learnSecrets(services, config.sandbox, paths);
  return parts.map((part) => (part.type === "text" ? textPart(services.redactor.maskOwn(part.text)) : part));
}
