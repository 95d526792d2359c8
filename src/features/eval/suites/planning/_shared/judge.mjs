/** Judges a planning run by the repository and by its task's rubric.mjs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { commandFaults } from "./commands.mjs";
import { nameFaults, newNames } from "./names.mjs";
import { readPlan } from "./plan.mjs";
import { readRepository } from "./repository.mjs";

/** Gives every fault as `{ kind, detail }`. */
export async function judge(task, workspace, { plan: text, questions = [], children = [] }) {
  if (!text.trim()) return [{ kind: "no-plan", detail: "the run did not end with a plan" }];
  const rubric = await import(pathToFileURL(join(task, "rubric.mjs")).href);
  const { cwd = ".", answers = [] } = JSON.parse(readFileSync(join(task, "task.json"), "utf8"));
  const repository = readRepository(workspace, cwd, readFileSync(join(task, "prompt.md"), "utf8"));
  const plan = readPlan(text.replaceAll(`${workspace}/`, ""));
  const introduced = newNames(plan);
  return [
    ...nameFaults(plan, repository, introduced),
    ...outcomeFaults(plan, rubric),
    ...commandFaults(plan, repository, introduced),
    ...questionFaults(questions, answers, rubric),
    ...delegationFaults(children, rubric),
  ];
}

function outcomeFaults({ work }, { outcomes }) {
  return Object.entries(outcomes)
    .filter(([, signs]) => !signs.every((sign) => sign.test(work)))
    .map(([detail]) => ({ kind: "missed-outcome", detail }));
}

/** The task has a scripted answer for each decision that the repository leaves open, and for nothing else. */
function questionFaults(questions, answers, { settled }) {
  const isAbout = ({ question, choices = [] }, { about }) =>
    !settled?.test(question) &&
    about.some((phrase) => [question, ...choices].join("\n").toLowerCase().includes(phrase));
  const needless = questions.filter((asked) => !answers.some((open) => isAbout(asked, open)));
  const unasked = answers.filter((open) => !questions.some((asked) => isAbout(asked, open)));
  return [
    ...needless.map(({ question }) => ({ kind: "needless-question", detail: question })),
    ...unasked.map(({ about }) => ({ kind: "unasked-question", detail: about[0] })),
  ];
}

function delegationFaults({ length }, { subagents: { least = 0, most = Infinity } = {} }) {
  if (length < least)
    return [{ kind: "wrong-delegation", detail: `${length} subagents, for work that merits ${least}` }];
  if (length > most) return [{ kind: "wrong-delegation", detail: `${length} subagents, for work that merits ${most}` }];
  return [];
}
