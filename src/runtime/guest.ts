/** All that a guest can do. A method, parameter or field that is not named here is out of its reach. */
import * as z from "zod";
import type { GuestMethods } from "../features/remote/wire.ts";
import { describeIssues } from "../lib/errors.ts";
import { Prompt } from "../protocol/content.ts";
import { Answer } from "../protocol/decisions.ts";
import { XagentError } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/events.ts";
import type { Store } from "../store/store.ts";
import type { ConversationEvent } from "../ui/conversation.ts";
import type { Client } from "./client.ts";

interface Visit {
  client: Client;
  store: Store;
  sessionId: string;
}

/** Judged by the first character alone, so that no new kind of command can slip past. */
function plainText(text: string) {
  if (!/^\s*[/!]/.test(text)) return text;
  const advice = "To send this as text, put a word before it.";
  throw new XagentError("invalid_request", `Commands with / or ! run only at the computer. ${advice}`);
}

function methodsOf({ client, store, sessionId }: Visit) {
  // One that belongs to another session is refused just as one that does not exist.
  const runId = z
    .string()
    .refine((id) => store.runs.where([["id = ?", id]], 1)[0]?.sessionId === sessionId, "is not of this session");
  // A plan passes its terms on, so an older one could bring back what was allowed then.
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
        return { events: events.map(withoutSettings), cursor, branchMoves };
      },
    ),
    "sessions.run": allow({ prompt: Prompt, plan: z.boolean().optional() }, ({ prompt, plan }) =>
      client.call("sessions.run", { prompt: plainText(prompt), plan, sessionId, attended: true }),
    ),
    "runs.steer": allow({ runId, text: Prompt }, ({ runId, text }) =>
      client.call("runs.steer", { runId, text: plainText(text) }),
    ),
    "runs.interrupt": allow({ runId }, async (params) => ({
      runId: (await client.call("runs.interrupt", params)).runId,
    })),
    "plans.implement": allow({ runId: latestRunId }, (params) =>
      client.call("plans.implement", { ...params, attended: true }),
    ),
    "decisions.answer": allow({ ...Answer.shape, decisionId }, (params) => {
      const decision = store.decisions.find(params.decisionId)?.decision;
      // What is remembered for longer reaches other sessions. That is meant for a host, and for nothing else.
      if ((params.remember ?? "session") !== "session" && !(decision?.kind === "approval" && decision.action.hosts)) {
        throw new XagentError("invalid_params", 'remember: must be "session".');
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

function withoutSettings(event: RunEvent): ConversationEvent {
  if (event.type !== "run.started") return event;
  const { plan, subagent } = event.pins;
  return { ...event, pins: { plan, subagent } };
}

export async function callAsGuest(visit: Visit, name: string, params: unknown): Promise<unknown> {
  const method = new Map(Object.entries(methodsOf(visit))).get(name);
  if (!method) throw new XagentError("method_not_found", "That can be done only at the computer.");
  return method(params);
}
