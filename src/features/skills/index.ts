export { parseSkill } from "./files.ts";
export { SkillLibrary } from "./library.ts";
