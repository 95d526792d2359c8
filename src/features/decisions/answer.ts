import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { recordEvent } from "../../core/run/journal.ts";
import { settleAbandoned } from "../../core/run/liveness.ts";
import { Answer, DecisionOutcome } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import { outcomeOf } from "./outcome.ts";

export const method = defineMethod({
  description: "Answers an approval or a set of questions, from any process. The first answer wins.",
  params: z.strictObject({ decisionId: z.string(), ...Answer.shape }),
  result: z.object({ decisionId: z.string(), outcome: DecisionOutcome }),
  async handle({ decisionId, ...answer }, { services }) {
    const { store, bells } = services;
    await settleAbandoned(services);
    return store.transaction(() => {
      const found = store.decisions.find(decisionId);
      if (!found)
        throw new XagentError(
          "not_found",
          `There is no decision ${decisionId}. Ask decisions.wait for the pending ones.`,
        );
      const { sessionId, decision, pending } = found;
      if (!pending) {
        const how = found.answer ? "already answered" : "withdrawn when its run or its command ended";
        throw new XagentError("already_decided", `${decisionId} was ${how}. Nothing more is needed.`);
      }
      const outcome = outcomeOf(decision, answer);
      store.decisions.resolve(sessionId, decisionId, answer);
      recordEvent(services, store.runs.get(decision.runId), { type: "decision.resolved", decision, outcome, answer });
      bells.control.ring();
      return { decisionId, outcome };
    });
  },
});
