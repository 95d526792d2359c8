import { counted } from "../../lib/text.ts";
import type { Answer, Decision } from "../../protocol/decisions.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Question } from "../../protocol/questions.ts";

const wrong = (problem: string) => new XagentError("invalid_params", `${problem} The decision is still pending.`);

/** What an answer amounts to. Throws if it does not fit the decision. */
export function outcomeOf(decision: Decision, { allow, answers, dismiss, remember }: Answer) {
  const field = decision.kind === "approval" ? "allow" : "answers";
  const given = Object.entries({ allow, answers, dismiss }).flatMap(([key, value]) => (value === undefined ? [] : key));
  if (given.length !== 1 || !(dismiss || given.includes(field)))
    throw wrong(`Give either \`${field}\` or \`dismiss\`.`);

  if (decision.kind === "approval") {
    if (allow && remember && !decision.rememberable)
      throw wrong("This approval cannot be remembered. Leave out `remember`.");
    if (allow && remember === "always" && !decision.action.hosts)
      throw wrong("Only a host can be allowed always. Remember this for the session or the workspace.");
    return allow ? ("allowed" as const) : ("denied" as const);
  }
  if (!answers) return "dismissed" as const;
  const { questions } = decision;
  if (answers.length !== questions.length)
    throw wrong(`Give ${counted(questions.length, "answer")}, one for each question in order.`);
  for (const [index, question] of questions.entries()) checkChoices(question, answers[index] ?? { choices: [] });
  return "answered" as const;
}

function checkChoices({ label, multi, choices }: Question, answer: { choices: string[]; note?: string | undefined }) {
  const labels = choices.map((choice) => choice.label);
  const unknown = answer.choices.find((choice) => !labels.includes(choice));
  if (unknown !== undefined)
    throw wrong(`"${unknown}" is not a choice of "${label}". Choose from: ${labels.join(", ")}.`);
  if (!multi && answer.choices.length > 1) throw wrong(`"${label}" takes one choice.`);
  if (answer.choices.length === 0 && !answer.note?.trim()) throw wrong(`"${label}" needs a choice or a note.`);
}
