export { SkillLibrary } from "./library.ts";
export { parseSkill } from "./parse.ts";
