/** The profiles that a run can give its subagents, and what the prompt says of them. */

import type { Section } from "../../agent/prompt/sections.ts";
import { cutEnd } from "../../lib/text.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { loadProfiles, type Profile, READ_ONLY_TOOLS } from "../agents/index.ts";
import { limitFor } from "./children.ts";

const RESEARCH_PLUGINS = ["files", "web"];

/** Read once for a top-level run and its children, so that a change counts from the next run. */
export const profilesOf = (run: Run) => run.once(readProfiles);

function readProfiles({ parent, config, project }: Run): Profile[] {
  const own = parent ? profilesOf(parent).filter(({ source }) => source !== "variant") : loadProfiles(project).profiles;
  // A variant only fills free names. Replacing a profile would lift that profile's restrictions.
  return [...own, ...profilesOfVariant(config).filter(({ name }) => own.every((profile) => profile.name !== name))];
}

function profilesOfVariant({ variant, sandbox }: RunConfig): Profile[] {
  if (!variant) return [];
  // Few runs have a variant, and a prompt section cannot wait for an `import()`.
  const { variantProfiles }: typeof import("../variants/index.ts") = require("../variants/index.ts");
  return variantProfiles(sandbox.home, variant);
}

/** Judged by what the profile allows. Its name proves nothing. */
const isResearchOnly = (profile: Profile | undefined) =>
  !!profile?.tools?.every((tool) => READ_ONLY_TOOLS.includes(tool)) &&
  !!profile.plugins?.every((plugin) => RESEARCH_PLUGINS.includes(plugin));

export const usableProfiles = (run: Run) =>
  profilesOf(run).filter((profile) => !run.config.plan || isResearchOnly(profile));

/** Why plan mode refuses a child with this profile, if it does. */
export function whyNotInPlan(run: Run, name: string | null | undefined): string | undefined {
  if (isResearchOnly(profilesOf(run).find((profile) => profile.name === name))) return undefined;
  const eligible = profilesOf(run)
    .filter(isResearchOnly)
    .map((profile) => profile.name);
  return `In plan mode a subagent needs a profile that can only read and search (${eligible.join(", ") || "there is none"}).`;
}

const AS_A_CHILD =
  "You are a subagent. The request is a brief from another agent, and you cannot ask it or the person anything. Your final reply is all that it will see, so make it a short, complete report, with path:line or URLs as evidence and what you are unsure of.";

const IN_PLAN_MODE =
  "This is research for a plan: nothing can be changed, and your budget is small. Report findings, not a plan.";

export function subagentSections(run: Run): Section[] {
  const { subagent, plan, tools } = run.config;
  const budget = run.window.instructionChars;
  const sections: Section[] = [];
  if (subagent) {
    const text = [subagent.depth > 0 && AS_A_CHILD, plan && IN_PLAN_MODE, subagent.role].filter(Boolean).join("\n\n");
    sections.push({ id: "role", order: 700, budget, text });
  }
  if (tools.includes("spawn_subagent"))
    sections.push({ id: "subagents", order: 600, budget, text: describeProfiles(run) });
  return sections;
}

function describeProfiles(run: Run): string {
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
