/** All that a paired device can do. A method, parameter or field that is not named here is out of its reach. */

import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { Prompt } from "../../protocol/content.ts";
import { Answer } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import type { MethodContext } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import type { ConversationEvent } from "../../ui/conversation.ts";
import type { GuestMethods } from "./wire.ts";

/** Calls a method as a second person in one session, who can reach nothing else. */
export type Guest = (name: string, params: unknown) => Promise<unknown>;

export function createGuest({ services, connection }: MethodContext, sessionId: string): Guest {
  return async (name, params) => {
    connection.signal.throwIfAborted();
    // Made for each call, since the host may register its policy later.
    const methods = methodsOf(connection.clientFor("phone"), services, sessionId);
    const method = new Map(Object.entries(methods)).get(name);
    if (!method) throw new XagentError("method_not_found", "That can be done only at the computer.");
    return method(params);
  };
}

/** Judged by the first character alone, so that no new kind of command can slip past. */
function plainText(text: string) {
  if (!/^\s*[/!]/.test(text)) return text;
  const advice = "To send this as text, put a word before it.";
  throw new XagentError("invalid_request", `Commands with / or ! run only at the computer. ${advice}`);
}

function methodsOf(client: Client, services: Services, sessionId: string) {
  const { store } = services;
  // One that belongs to another session is refused just as one that does not exist.
  const runId = z.string().refine((id) => store.runs.find(id)?.sessionId === sessionId, "is not of this session");
  // A plan passes its permissions on, so an older one could bring back what was allowed then.
  const latestRunId = z.string().refine((id) => id === store.runs.latestAsked(sessionId), "is not the latest run");
  const decisionId = z
    .string()
    .refine((id) => store.decisions.find(id)?.sessionId === sessionId, "is not of this session");

  return {
    "sessions.get": allow({ before: z.int().optional(), limit: z.int() }, async (params) => {
      const { title, entries, stops, earlier } = await client.call("sessions.get", { ...params, sessionId });
      return { title, entries, stops, earlier };
    }),
    "sessions.events": allow(
      { after: z.int().optional(), branchMoves: z.int().optional(), wait: z.boolean(), limit: z.int() },
      async (params) => {
        const { events, cursor, branchMoves } = await client.call("sessions.events", { ...params, sessionId });
        return { events: events.map((event) => forPhone(services, event)), cursor, branchMoves };
      },
    ),
    "sessions.send": allow({ prompt: Prompt, plan: z.boolean().optional() }, ({ prompt, plan }) => {
      const { liveRunId } = store.sessions.get(sessionId);
      // Steering does not change a run's mode, so a request for a plan may steer only a plan run.
      const queue = plan && !(liveRunId && store.runs.inputs(liveRunId).config.plan);
      return client.call("sessions.send", { prompt: plainText(prompt), plan, queue, sessionId, attended: true });
    }),
    "runs.interrupt": allow({ runId }, async (params) => ({
      runId: (await client.call("runs.interrupt", params)).runId,
    })),
    // `auto` allows nothing that the phone could not approve call by call. It holds for that one run.
    "plans.implement": allow({ runId: latestRunId, permission: z.literal("auto").optional() }, (params) =>
      client.call("plans.implement", { ...params, attended: true }),
    ),
    "decisions.answer": allow({ ...Answer.shape, decisionId }, (params) => {
      const decision = store.decisions.find(params.decisionId)?.decision;
      // What is remembered for longer reaches other sessions. That is meant only for a host and for sandboxed work.
      const isLonger = params.remember === "workspace" || params.remember === "always";
      if (isLonger && !(decision?.kind === "approval" && decision.action.hosts)) {
        throw new XagentError("invalid_params", 'remember: must be "session" or "sandboxed".');
      }
      return client.call("decisions.answer", params);
    }),
  } satisfies { [Name in keyof GuestMethods]: (params: unknown) => Promise<GuestMethods[Name]["result"]> };
}

function allow<Shape extends z.ZodRawShape, Result>(
  shape: Shape,
  call: (params: z.output<z.ZodObject<Shape, z.core.$strict>>) => Promise<Result>,
) {
  return (params: unknown) => {
    const parsed = z.strictObject(shape).safeParse(params);
    if (!parsed.success) throw new XagentError("invalid_params", `${describeIssues(parsed.error)}.`);
    return call(parsed.data);
  };
}

/** A run's start loses its settings, and gets the whole request, of which the event holds only the beginning. */
function forPhone({ store, redactor }: Services, event: RunEvent): ConversationEvent {
  if (event.type !== "run.started") return event;
  const { plan, subagent } = event.pins;
  const isShown = !event.parentRunId && !event.resumedFromRunId;
  const whole = isShown && redactor.redact(store.runs.inputs(event.runId).request);
  return { ...event, request: whole || event.request, pins: { plan, subagent } };
}
