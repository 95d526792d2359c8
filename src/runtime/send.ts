/** Gets a message into a session exactly once: it steers the live run, or starts a run. */

import type { Attachment } from "../protocol/content.ts";
import { textPart } from "../protocol/conversation.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Store } from "../store/store.ts";
import { liveEndOf, waitForRun } from "./liveness.ts";
import type { Connection, HostExtras } from "./method.ts";
import { projectContext } from "./project.ts";
import type { Services } from "./services.ts";
import { isHeld, settingsOf } from "./session.ts";
import { attachedParts, type RunRequest, startRun } from "./start.ts";

interface Message {
  prompt: string;
  attachments?: Attachment[] | undefined;
}

type SendRequest = RunRequest & Message & { sessionId: string; queue?: boolean | undefined };

/**
 * Messages are delivered in the order in which they were sent, however long `prepare` takes for each.
 * Queued messages have an order of their own, and hold up no other.
 */
export function sendMessage<Request extends SendRequest>(
  services: Services,
  request: Request,
  connection: Connection,
  prepare: (request: Request) => Promise<Request>,
) {
  const { lastSends } = services;
  const key = `${request.sessionId} ${!!request.queue}`;
  const next = async () => deliver(services, await prepare(request), connection);
  const sent = Promise.resolve(lastSends.get(key)).then(next, next);
  lastSends.set(key, sent);
  return sent.finally(() => {
    if (lastSends.get(key) === sent) lastSends.delete(key);
    // A process with no terminal may have stayed only for this message.
    if (services.isDetached) services.notifiers.events.notify();
  });
}

/** Steering and starting each check the session's state in their own transaction. If it has changed, this tries again. */
async function deliver(services: Services, request: SendRequest, { host, signal }: Connection) {
  const { store, unsavedEnds } = services;
  const { sessionId, queue } = request;
  for (;;) {
    signal.throwIfAborted();
    const { liveRunId } = store.sessions.get(sessionId);
    // A run whose end could not be stored still looks live, but reads no message.
    const isStuck = liveRunId !== null && unsavedEnds.has(liveRunId);
    try {
      if (!liveRunId || isStuck) {
        const plan = request.plan ?? settingsOf(store, sessionId).plan;
        const { runId } = await startRun(services, { ...request, plan }, host);
        return { runId, steered: false };
      }
      if (queue || !takesMessages(services, liveRunId)) await waitForRun(services, liveRunId, signal);
      else return { runId: await steerRun(services, liveRunId, request, host), steered: true };
    } catch (error) {
      const lostRace = error instanceof XagentError && ["session_busy", "run_not_live"].includes(error.code);
      if (!lostRace || isStuck || isHeld(store, sessionId)) throw error;
    }
  }
}

/** Returns the run that took the message, which may be a later slice. */
export async function steerRun(services: Services, runId: string, message: Message, { sender }: HostExtras) {
  const { store } = services;
  const { config } = store.runs.inputs(runId);
  const project = projectContext({ ...config, services, boundary: config.sandbox });
  const attached = await attachedParts(project, message.attachments, config);
  return store.transaction(() => {
    const liveId = liveEndOf(store, runId);
    if (!liveId) {
      const advice = "Send the message as a new request: `xagent run --session <id>`, or sessions.run.";
      throw new XagentError("run_not_live", `${runId} has settled. ${advice}`);
    }
    if (!takesMessages(services, liveId))
      throw new XagentError(
        "session_busy",
        `${liveId} makes no request of its own. Wait for it, then use sessions.run.`,
      );
    store.steering.add(liveId, message.prompt, sender, attached);
    return liveId;
  });
}

/** Steers the run. If it has settled, the session's live run or its next one gets the text. Call it inside a transaction. */
export function leaveMessage(store: Store, runId: string, text: string, { sender }: HostExtras) {
  const { sessionId } = store.runs.get(runId);
  const liveId = liveEndOf(store, runId) ?? store.sessions.get(sessionId).liveRunId;
  if (liveId) store.steering.add(liveId, text, sender, []);
  else store.entries.append(sessionId, null, { kind: "steering", parts: [textPart(text)], from: sender });
}

/** A compaction or a person's command has no request. */
const takesMessages = ({ store }: Services, runId: string) => store.runs.inputs(runId).request !== "";
