import type { Section } from "../../agent/prompt/sections.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import { limitFor } from "./family.ts";
import { usableProfiles } from "./profiles.ts";

const AS_A_CHILD =
  "You are a subagent. The request is a brief from another agent, and you cannot ask it or the person anything. Your final reply is all that it will see, so make it a short, complete report, with path:line or URLs as evidence and what you are unsure of.";

const IN_PLAN_MODE =
  "This is research for a plan: nothing can be changed, and your budget is small. Report findings, not a plan.";

export function subagentSections(run: Run): Section[] {
  const { subagent, plan, tools } = run.config;
  const budget = run.window.instructionChars;
  const sections: Section[] = [];
  if (subagent) {
    const text = [AS_A_CHILD, plan && IN_PLAN_MODE, subagent.role].filter(Boolean).join("\n\n");
    sections.push({ id: "role", order: 700, budget, text });
  }
  if (tools.includes("spawn_subagent")) sections.push({ id: "subagents", order: 600, budget, text: offer(run) });
  return sections;
}

function offer(run: Run): string {
  const { subagents: limits, plan } = run.config;
  if (limits.maxChildren === 0 || limits.maxDepth === 0) return "You may start no subagents in this run.";
  const profiles = usableProfiles(run).map(
    ({ name, description }) =>
      `- ${name} (at most ${limitFor(limits, name)}): ${cutEnd(description.replace(/\s+/g, " "), 300)}`,
  );
  const unprofiled = plan
    ? "each with one of these profiles"
    : `at most ${limits.maxUnprofiled} of them with no profile`;
  return [`You may start ${limits.maxChildren} subagents in this run, ${unprofiled}.`, ...profiles].join("\n");
}
