import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { defineTool } from "../../runtime/tool.ts";

export const skillTool = defineTool({
  name: "skill",
  details: "Loads one of your skills, or searches them.",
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
