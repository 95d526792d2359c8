import type { Profile } from "./profiles/schemas.ts";

export const TEMPLATE = `---
description: Say here, in one line, what this profile is for.
# Allowlists. Without one, the subagent has all that its parent has.
tools: read, ls, grep, find
plugins: []
---

Describe the role here: what to do, how to go about it, and what to report.
`;

/** A file that reads back as the same profile. It has no `name`, so renaming the file is enough. */
export function renderProfile(profile: Profile): string {
  const { description, color, tools, plugins, variant, model, effort, role } = profile;
  const disallowedTools = profile.disallowedTools.length > 0 ? profile.disallowedTools : null;
  const lines = Object.entries({ description, color, tools, disallowedTools, plugins, variant, model, effort })
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${lines.join("")}---\n\n${role}\n`;
}
