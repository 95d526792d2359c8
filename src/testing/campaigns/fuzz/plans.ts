import assert from "node:assert/strict";
import { parsePlan } from "../../../features/plan/outcome.ts";
import { attempt, fuzzText } from "./mutate.ts";

const EXAMPLES = [
  "Here it is.\n<proposed_plan>\n# Add a limit #\n\n1. Edit `a.ts`.\n2. Test.\n</proposed_plan>\n",
  "<proposed_plan>\n# Quote `</proposed_plan>`\n- ```xml\n  <plan_blocked>\n  ```\n~~~\n# not a title\n~~~\n</proposed_plan>",
  "<plan_blocked>\nThe schema is missing.\n</plan_blocked>",
];

const WORDS = [
  ..."`~#<>",
  "```\n",
  "~~~\n",
  "> ",
  "- ",
  "1. ",
  "# ",
  " #",
  "` ",
  "<proposed_plan>",
  "</proposed_plan>",
  "<plan_blocked ",
];

export const fuzzPlan = fuzzText(EXAMPLES, WORDS, 4_000_000, (reply) => {
  const plan = attempt(() => parsePlan(reply));
  assert(plan);
  const text = reply.replace(/\r\n?/g, "\n");
  if (plan.outcome === "invalid") assert.deepEqual([plan.title, plan.body], [null, null]);
  else {
    const tag = plan.outcome === "blocked" ? "plan_blocked" : "proposed_plan";
    assert(plan.body && text.includes(plan.body), "the body is not the reply's own text");
    assert(text.includes(`<${tag}`) && text.includes(`</${tag}`), "the outcome has no tags");
    if (plan.outcome !== "blocked") assert(plan.title && !plan.title.includes("\n") && plan.body.includes(plan.title));
  }
  if (reply.length < 10_000) {
    assert.deepEqual(parsePlan(text.replaceAll("\n", "\r\n")), plan);
    const fence = "`".repeat(reply.length + 3);
    assert.equal(parsePlan(`${fence}\n${text}\n${fence}`).outcome, "invalid", "a quoted plan was taken");
  }
  return plan.outcome;
});
