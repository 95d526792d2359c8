import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { Questions } from "../../protocol/questions.ts";
import type { Refusal } from "../../protocol/records.ts";
import { defineTool } from "../../runtime/tool.ts";

const NOT_PLANNING: Refusal = {
  code: "capability",
  reason: "ask_user works only in plan mode. Choose sensibly and say what you assumed, or call finish if you cannot.",
};
const NO_SCREEN: Refusal = { code: "needs_person", reason: "Questions cannot be shown here, so nobody can be asked." };

const DISMISSED =
  "The person dismissed the questions without answering. Do not ask again. State your assumptions and go on if that is sound; otherwise explain the blocker.";

export const askUserTool = defineTool({
  name: "ask_user",
  details: "Asks you questions with choices while the model plans. An unattended run does not have it.",
  description:
    "Plan mode only. Ask the person for the choices that change the plan, your recommendation first. They can add a note to any answer. uiSketch: up to 24 lines of 80 ASCII characters.",
  input: z.object({ questions: Questions }),
  describe: ({ questions = [] }) => ({
    kind: "question",
    verb: "Ask",
    subject: questions.map(({ label }) => label).join(", "),
  }),
  offered: ({ attended }) => attended,
  effect: (_, { run: { config } }) => ({
    ...OWN,
    refusal: !config.plan ? NOT_PLANNING : config.questions ? undefined : NO_SCREEN,
  }),
  async run({ questions }, { run, callId }) {
    const { answers } = await run.approvals.ask({ kind: "question", callId, questions });
    if (!answers) return { text: DISMISSED, details: { dismissed: true } };
    const lines = answers.map(({ choices, note }, index) => {
      const chosen = [...new Set(choices)].join(", ") || "(none of the choices)";
      return `${questions[index]?.label}: ${chosen}${note?.trim() ? `\n  Their note: ${note}` : ""}`;
    });
    return { text: `The person answered.\n${lines.join("\n")}`, details: { answers } };
  },
});
