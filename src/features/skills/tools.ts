import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { defineTool } from "../../runtime/tool.ts";

export const skillTool = defineTool({
  name: "skill",
  details:
    "Loads one of your skills, or searches those that did not fit in the model's list. The list holds up to 12,000 characters, with 400 of each description. Skills come from these places, and a later one replaces an earlier one of the same name: plugins; `~/.codex/skills/`, `~/.claude/skills/`, `~/.agents/skills/` and `~/.xagent/skills/`; `.codex/skills/`, `.claude/skills/` and `.agents/skills/` in each folder from the project's root to the working folder; `.xingular/skills/`; the variant. Skills may be grouped in subfolders. Required skills share up to 56,000 characters. One that cannot be loaded gives a `skill_missing` notice.",
  description: "Load a skill's instructions by name, or search the skills by query.",
  input: z.object({
    name: z.string().max(200).optional(),
    args: z.string().max(2000).optional(),
    query: z.string().max(500).optional(),
  }),
  describe: ({ name, query }) => ({ kind: "other", verb: "Skill", subject: name || query }),
  effect: () => OWN,
  run: async (input, context) => (await import("./use.ts")).useSkill(input, context),
});
