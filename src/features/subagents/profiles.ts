import type { RunConfig } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { loadProfiles, type Profile } from "../agents/index.ts";

const RESEARCH_TOOLS = ["read", "ls", "grep", "find", "web_fetch", "web_search"];
const RESEARCH_PLUGINS = ["files", "web"];

/** Read once for a top-level run and its children, so that a change counts from the next run. */
export const profilesOf = (run: Run) => run.once(readProfiles);

function readProfiles({ parent, config }: Run): Profile[] {
  const own = parent
    ? profilesOf(parent).filter(({ source }) => source !== "variant")
    : loadProfiles(config.sandbox, config.plugins).profiles;
  // A variant only fills free names. In another's place, it would lift that one's restrictions.
  return [...own, ...variantProfiles(config).filter(({ name }) => own.every((profile) => profile.name !== name))];
}

function variantProfiles({ variant, sandbox }: RunConfig): Profile[] {
  if (!variant) return [];
  const variants: typeof import("../variants/index.ts") = require("../variants/index.ts");
  return variants.variantProfiles(sandbox.home, variant);
}

/** Judged by what the profile allows. Its name proves nothing. */
const isResearchOnly = (profile: Profile | undefined) =>
  !!profile?.tools?.every((tool) => RESEARCH_TOOLS.includes(tool)) &&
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
