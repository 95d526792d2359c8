export { SkillLibrary } from "./library.ts";
