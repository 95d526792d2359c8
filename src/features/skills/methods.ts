import * as z from "zod";
import { defineMethod } from "../../runtime/method.ts";
import { Place, setupAt } from "../../runtime/project.ts";
import { findSkill } from "./find.ts";
import { SkillLibrary } from "./library.ts";
import { Skill, SkillList } from "./schemas.ts";

export const methods = {
  "skills.list": defineMethod({
    description: "Lists the skills that the next run would have, and the folders that gave none.",
    params: Place,
    result: SkillList,
    async handle(place, { services }) {
      const library = new SkillLibrary(await setupAt(place, services));
      return { skills: library.all().map(({ text, ...skill }) => skill), problems: library.problems };
    },
  }),

  "skills.get": defineMethod({
    description: "Gives one skill with its text, as the model would get it.",
    params: Place.extend({ name: z.string().max(200) }),
    result: Skill.extend({ text: z.string() }),
    handle: async ({ name, ...place }, { services }) =>
      services.redactor.redactDeep(findSkill(new SkillLibrary(await setupAt(place, services)), name)),
  }),
};
