import * as z from "zod";
import { FileProblem } from "../../protocol/trust.ts";

export const Skill = z.object({
  name: z.string(),
  description: z.string(),
  source: z.enum(["built-in", "plugin", "home", "project", "variant"]),
  plugin: z.string().nullable(),
  path: z.string().nullable().describe("Its SKILL.md."),
  manual: z.boolean().describe("The model is not offered it. It is used only when a request requires it."),
  overrides: z.array(z.string()).describe("The folders of the same name that it wins over."),
});
export type Skill = z.infer<typeof Skill>;

export const SkillList = z.object({
  skills: z.array(Skill),
  problems: z.array(FileProblem),
});
export type SkillList = z.infer<typeof SkillList>;
