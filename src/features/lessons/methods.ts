import * as z from "zod";
import { asRecord, fitTokens } from "../../agent/prompt/record.ts";
import { XagentError } from "../../protocol/errors.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { startRun } from "../../runtime/start.ts";
import { READING_TOOLS } from "../agents/index.ts";
import { evidenceOf, whyNotReflect } from "./evidence.ts";
import instructions from "./instructions.md" with { type: "text" };
import { addLesson, addSource, keptLessons, Lesson } from "./kept.ts";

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

function claim({ store }: Services, runId: string) {
  store.transaction(() => {
    const { sessionId } = store.runs.get(runId);
    const key = `reflected:${runId}`;
    const why = store.sessions.value(sessionId, key) ? "has had its reflection" : whyNotReflect(store, runId);
    if (why) throw new XagentError("invalid_request", `${runId} ${why}, so there is nothing to reflect on.`);
    store.sessions.setValue(sessionId, key, "yes");
  });
}

function launchReflection(services: Services, runId: string, kept: { name: string; cue: string }[]) {
  const { store } = services;
  const { config } = store.runs.terms(runId);
  const outputSchema = verdictSchema(kept.map(({ name }) => name));
  const list = kept.map(({ name, cue }) => `${name}: ${cue}`).join("\n") || "None yet.";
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

export const methods = {
  "lessons.reflect": defineMethod({
    description:
      "Reflects on a completed run, once, and keeps any lesson in the Wiki. While `lessons` is on, xagent calls this itself.",
    params: z.strictObject({ runId: z.string() }),
    result: Result,
    async handle({ runId }, { services, connection }): Promise<z.infer<typeof Result>> {
      claim(services, runId);
      const kept = keptLessons(services);
      const reflection = await launchReflection(services, runId, kept);
      const { status, terminalCode, terminalReason, output } = await waitForRun(
        services,
        reflection.runId,
        connection.signal,
      );
      if (status !== "completed") {
        throw new XagentError("provider_failed", `No lesson was kept (${terminalCode}). ${terminalReason}`);
      }

      // The run could not complete until its reply met the schema.
      const verdict = output as Verdict;
      const ids = { runId: reflection.runId };
      if (verdict.outcome === "new") {
        const path = addLesson(services, verdict, runId) ?? null;
        return { ...ids, outcome: path ? "new" : "full", path };
      }
      const match = kept.find(({ name }) => verdict.outcome === "match" && name === verdict.name);
      if (match) addSource(services, match.path, runId);
      return { ...ids, outcome: match ? "match" : "none", path: match?.path ?? null };
    },
  }),
};
