import * as z from "zod";
import { defineMethod } from "../../runtime/method.ts";
import { ProjectParams, projectContextAt, withRunOptions } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { SkillLibrary } from "./library.ts";
import { Skill, SkillList } from "./schemas.ts";
import { findSkill } from "./use.ts";

const libraryAt = async ({ cwd, ...options }: z.output<typeof ProjectParams>, services: Services) =>
  new SkillLibrary(await withRunOptions(projectContextAt(cwd, services), options));

export const methods = {
  "skills.list": defineMethod({
    description: "Lists the skills that the next run would have, and the folders that gave none.",
    params: ProjectParams,
    result: SkillList,
    async handle(params, { services }) {
      const library = await libraryAt(params, services);
      return { skills: library.all().map(({ text, ...skill }) => skill), problems: library.problems };
    },
  }),

  "skills.get": defineMethod({
    description: "Gives one skill with its text, as the model would get it.",
    params: ProjectParams.extend({ name: z.string().max(200) }),
    result: Skill.extend({ text: z.string() }),
    handle: async ({ name, ...params }, { services }) =>
      services.redactor.redactDeep(findSkill(await libraryAt(params, services), name)),
  }),
};
