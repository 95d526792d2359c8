import * as z from "zod";
import { defineMethod } from "../../runtime/method.ts";
import { ProjectParams, projectContextAt, withRunOptions } from "../../runtime/project.ts";
import { findSkill } from "./find.ts";
import { SkillLibrary } from "./library.ts";
import { Skill, SkillList } from "./schemas.ts";

export const methods = {
  "skills.list": defineMethod({
    description: "Lists the skills that the next run would have, and the folders that gave none.",
    params: ProjectParams,
    result: SkillList,
    async handle({ cwd, ...options }, { services }) {
      const library = new SkillLibrary(await withRunOptions(projectContextAt(cwd, services), options));
      return { skills: library.all().map(({ text, ...skill }) => skill), problems: library.problems };
    },
  }),

  "skills.get": defineMethod({
    description: "Gives one skill with its text, as the model would get it.",
    params: ProjectParams.extend({ name: z.string().max(200) }),
    result: Skill.extend({ text: z.string() }),
    handle: async ({ name, cwd, ...options }, { services }) =>
      services.redactor.redactDeep(
        findSkill(new SkillLibrary(await withRunOptions(projectContextAt(cwd, services), options)), name),
      ),
  }),
};
