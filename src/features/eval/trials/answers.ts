import type { Decision } from "../../../protocol/decisions.ts";
import type { Question } from "../../../protocol/questions.ts";
import { endingOf, recordEvent } from "../../../runtime/settle.ts";
import type { Experiment } from "./experiment.ts";
import type { Task } from "./task.ts";

/** Stands in for the person when a probe asks a question. */

const NO_PREFERENCE = "No preference. Decide, and state the assumption.";

function scripted({ label, question, choices }: Question, script: Task["answers"]) {
  const words = [label, question, ...choices.flatMap((choice) => [choice.label, choice.description])];
  const asked = words.join("\n").toLowerCase();
  const answer = script.find(({ about }) => about.some((phrase) => asked.includes(phrase.toLowerCase())))?.answer;
  const choice = choices.find((choice) => choice.label.toLowerCase() === answer?.toLowerCase());
  return choice ? { choices: [choice.label] } : { choices: [], note: answer ?? NO_PREFERENCE };
}

export function answerQuestions(experiment: Experiment, sessionId: string, script: Task["answers"]): Disposable {
  const { services } = experiment;
  const { store, notifiers, home } = services;

  function resolve(decision: Decision<"question">) {
    const answer = { answers: decision.questions.map((question) => scripted(question, script)) };
    store.decisions.resolve(sessionId, decision.decisionId, answer);
    const run = store.runs.get(decision.runId);
    recordEvent(services, run, { type: "decision.resolved", decision, outcome: "answered", answer });
    notifiers.control.notify();
  }

  return notifiers.events.listen(() => {
    try {
      for (const decision of store.decisions.pending(sessionId)) {
        if (decision.kind === "question") store.transaction(() => resolve(decision));
      }
    } catch (error) {
      experiment.stop(endingOf(error, home.stateDir));
    }
  });
}
