import * as z from "zod";
import { StartedRun } from "../../protocol/records.ts";
import { checkOnOwner, findRun, interruptRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { settingsOf } from "../../runtime/session.ts";
import { startRun } from "../../runtime/start.ts";
import system from "./instructions.md" with { type: "text" };
import { SideQuestion, stateOf } from "./state.ts";
import { viewOf } from "./view.ts";

export const methods = {
  "sideQuestions.start": defineMethod({
    description:
      "Asks about a session's conversation without entering it, also while a run is live there. The answer is a run with no tools, in a session of its own; its events follow.",
    params: z.strictObject({ sessionId: z.string(), question: z.string().trim().min(1, "is empty").max(8_000) }),
    result: StartedRun,
    async handle({ sessionId: about, question }, { services, connection }) {
      const { workingDirectory } = services.store.sessions.get(about);
      const { model, account, effort } = settingsOf(services.store, about);
      const briefing = { system, record: (maxTokens: number) => viewOf(services, about, maxTokens) };
      const { runId, sessionId } = await startRun(
        services,
        {
          special: { kind: "side_question", tools: [], features: [], about, briefing },
          prompt: question,
          cwd: workingDirectory,
          model,
          account,
          effort,
          variant: "none",
          // A model can still ask for a tool that it does not have, again and again.
          limits: { toolCalls: 2, slices: 1 },
        },
        connection.host,
      );
      connection.followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),

  "sideQuestions.read": defineMethod({
    description:
      "Gives a side question's answer so far: at once if `revision` is absent or old or the run has settled, otherwise on the next change.",
    params: z.strictObject({ runId: z.string(), revision: z.int().optional() }),
    result: SideQuestion,
    async handle({ runId, revision }, { services, connection }) {
      const { store, notifiers } = services;
      using _checking = checkOnOwner(services, findRun(services, runId).sessionId);
      const hasNews = () => store.events.lastSeq(runId) !== revision || findRun(services, runId).endedAt !== null;
      return await notifiers.events.until(() => (hasNews() ? stateOf(services, runId) : undefined), connection.signal);
    },
  }),

  "sideQuestions.interrupt": defineMethod({
    description: "Stops a side question. The conversation's own run goes on.",
    params: z.strictObject({ runId: z.string() }),
    result: SideQuestion,
    async handle({ runId }, { services, connection }) {
      if (stateOf(services, runId).status === "running") await interruptRun(services, runId, connection);
      return stateOf(services, runId);
    },
  }),
};
