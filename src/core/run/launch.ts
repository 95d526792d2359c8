/** Starts a run on a request. It either throws before anything is stored, or returns a run that will settle. */

import { resolve } from "node:path";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Pins } from "../../protocol/pins.ts";
import { newId } from "../ids.ts";
import type { HostExtras } from "../method.ts";
import { textPart } from "../providers/conversation.ts";
import type { Services } from "../services.ts";
import { expandTilde } from "../workspace/paths.ts";
import { assertIdle, begin } from "./begin.ts";
import { drive } from "./drive.ts";
import { settleAbandoned } from "./liveness.ts";
import { firstSlice, Run } from "./run.ts";
import { changeSettings, settingsOf } from "./settings.ts";
import { tellSections } from "./tell-sections.ts";
import { resolveTerms, type Wishes } from "./terms.ts";

interface Request extends Omit<Wishes, "cwd"> {
  prompt: string;
  cwd?: string | undefined;
  notices?: Notice[] | undefined;
  attachments?: Attachment[] | undefined;
}

export async function launchRun(services: Services, request: Request, host: HostExtras): Promise<Run> {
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
  const parts = [textPart(request.prompt), ...(await attachedParts(services, request.attachments, terms.pins))];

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
  const { workspaceRoot, workingDirectory } = run.pins;
  store.transaction(() => {
    if (session) assertIdle(store, sessionId);
    if (session) store.sessions.move(sessionId, workspaceRoot, workingDirectory);
    else store.sessions.create(sessionId, workspaceRoot, workingDirectory, request.special?.about, run.pins.kind);
    changeSettings(store, sessionId, settings);
    begin(run, host.sender);
    for (const notice of [...(request.notices ?? []), ...notices]) run.emit({ type: "notice", ...notice });
    tellSections(run);
    run.transcript.append({ kind: "request", parts, from: host.sender });
  });
  drive(run);
  return run;
}

export async function attachedParts(services: Services, attachments: Attachment[] | undefined, pins: Pins) {
  if (!attachments?.length) return [];
  const parts = await (await import("../prompt/attachments.ts")).attachmentParts(attachments, pins);
  const paths = attachments.flatMap((one) =>
    "path" in one ? resolve(pins.workingDirectory, expandTilde(one.path)) : [],
  );
  await (await import("../redaction/learn-secrets.ts")).learnSecrets(services, pins.sandbox, paths);
  return parts.map((part) => (part.type === "text" ? textPart(services.redactor.maskOwn(part.text)) : part));
}
