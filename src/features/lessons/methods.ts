/** Reflects on a completed run: a short run of its own reads the record, and names a lesson or none. */

import * as z from "zod";
import { asRecord, fitTokens } from "../../agent/prompt/record.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { startRun } from "../../runtime/start.ts";
import type { Store } from "../../store/store.ts";
import { READING_TOOLS } from "../agents/index.ts";
import { runAsText } from "../history/index.ts";
import instructions from "./instructions.md" with { type: "text" };
import { addLesson, addSource, Lesson, listLessons } from "./notes.ts";

const MIN_CALLS = 5;

const LIMITS = { toolCalls: 8, minutes: 5, slices: 1 };

const Result = z.object({
  runId: z.string().describe("The reflection's own."),
  outcome: z.enum(["none", "match", "new", "full"]).describe("With `full`, a new lesson found no room."),
  path: z.string().nullable(),
});

type Verdict = { outcome: "none" } | { outcome: "match"; name: string } | ({ outcome: "new" } & Lesson);

const verdictSchema = (names: string[]) =>
  z.toJSONSchema(
    z.union([
      z.object({ outcome: z.literal("none") }),
      ...(names.length > 0 ? [z.object({ outcome: z.literal("match"), name: z.enum(names) })] : []),
      z.object({ outcome: z.literal("new"), ...Lesson.shape }),
    ]),
    { io: "input" },
  );

export const methods = {
  "lessons.reflect": defineMethod({
    description:
      "Reflects on a completed run, once, and keeps any lesson in the Wiki. While `lessons` is on, xagent calls this itself.",
    params: z.strictObject({ runId: z.string() }),
    result: Result,
    async handle({ runId }, { services, connection }): Promise<z.infer<typeof Result>> {
      claim(services, runId);
      const known = listLessons(services);
      const reflectionId = (await launchReflection(services, runId, known)).runId;
      const { status, terminalCode, terminalReason, output } = await waitForRun(
        services,
        reflectionId,
        connection.signal,
      );
      if (status !== "completed") {
        throw new XagentError("provider_failed", `No lesson was kept (${terminalCode}). ${terminalReason}`);
      }

      // The run could not complete until its reply met the schema.
      const verdict = output as Verdict;

      if (verdict.outcome === "new") {
        const path = addLesson(services, verdict, runId) ?? null;
        return { runId: reflectionId, outcome: path ? "new" : "full", path };
      }
      const match = known.find(({ name }) => verdict.outcome === "match" && name === verdict.name);
      if (match) addSource(services, match.path, runId);
      return { runId: reflectionId, outcome: match ? "match" : "none", path: match?.path ?? null };
    },
  }),
};

/** Calls `lessons.reflect` in a detached process, which goes on after this one exits. */
export function reflectInBackground({ services, runId }: Run) {
  if (whyNotReflect(services.store, runId)) return;
  const { home, env } = services;
  const call = ["rpc", "lessons", "reflect", JSON.stringify({ runId }), "--account-state", home.accountDir];
  Bun.spawn([process.execPath, ...call], {
    cwd: home.dir,
    env: { ...env, XAGENT_HOME: home.dir },
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
}

function claim({ store }: Services, runId: string) {
  store.transaction(() => {
    const { sessionId } = store.runs.get(runId);
    const key = `reflected:${runId}`;
    const why = store.sessions.value(sessionId, key) ? "has had its reflection" : whyNotReflect(store, runId);
    if (why) throw invalidRequest(`${runId} ${why}, so there is nothing to reflect on.`);
    store.sessions.setValue(sessionId, key, "yes");
  });
}

function whyNotReflect(store: Store, runId: string): string | undefined {
  const { kind, status, parentRunId } = store.runs.get(runId);
  if (kind !== "main" || parentRunId) return "is not a top-level run";
  if (status !== "completed") return "has not completed";
  const calls = store.runs.slices(runId).flatMap((id) => store.events.latest(id, "tool.started", MIN_CALLS));
  return calls.length < MIN_CALLS ? `made fewer than ${MIN_CALLS} calls` : undefined;
}

function launchReflection(services: Services, runId: string, known: { name: string; cue: string }[]) {
  const { store } = services;
  const { config } = store.runs.inputs(runId);
  const outputSchema = verdictSchema(known.map(({ name }) => name));
  const list = known.map(({ name, cue }) => `${name}: ${cue}`).join("\n") || "None yet.";
  const briefing = {
    system: instructions + JSON.stringify(outputSchema),
    record: (maxTokens: number) =>
      `Kept lessons:\n${asRecord(fitTokens(list, maxTokens >> 1))}\n\nThe run:\n${asRecord(fitTokens(evidenceOf(store, runId), maxTokens))}`,
  };
  // A host's policy is not there to be asked, so what it guarded is not read at all.
  const tools = config.hostPolicy ? [] : READING_TOOLS.filter((tool) => config.tools.includes(tool));
  const about = store.runs.get(runId).sessionId;
  return startRun(
    services,
    {
      special: { kind: "reflection", tools, features: [], hide: config.sandbox.hidden, about, briefing },
      prompt: `Reflect on ${runId}.`,
      cwd: config.workingDirectory,
      model: config.model,
      account: config.account ?? undefined,
      // Its plugins may hold guards.
      variant: variantRefOf(config.variant),
      limits: { ...LIMITS, costUsd: config.limits.costUsd },
      outputSchema,
    },
    { tools: [] },
  );
}

/** It leaves out what the run looked up in other runs, which is not its own evidence. */
const evidenceOf = (store: Store, runId: string) =>
  store.runs
    .slices(runId)
    .flatMap((id) => runAsText(store, id) || [])
    .join("\n\n");
