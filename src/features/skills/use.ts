import type { ToolOutput } from "../../agent/tool.ts";
import { cutEnd } from "../../lib/text.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { findSkill, searchSkills } from "./find.ts";
import { SkillLibrary } from "./library.ts";
import { skillLine, skillText } from "./words.ts";

const MAX_FOUND = 15;

type Input = { name?: string | undefined; query?: string | undefined };

/** The folders are read anew, so that the model can try a skill that it has just written. */
export function useSkill({ name, query = "" }: Input, { run, maxChars }: ToolContext): ToolOutput {
  const library = new SkillLibrary(run.project);
  if (!name) return { text: cutEnd(search(library, query), maxChars) };
  const skill = findSkill(library, name);
  if (skill.manual) throw new Error(`${skill.name} is used only when the person names it, as $${skill.name}.`);
  return { text: skillText(skill, maxChars), details: { name: skill.name, path: skill.path } };
}

function search(library: SkillLibrary, query: string): string {
  const offered = library.all().filter(({ manual }) => !manual);
  const found = searchSkills(offered, query);
  if (found.length === 0) return `None of the ${offered.length} skills matches. Try other words, or go on without one.`;
  const more = found.length > MAX_FOUND ? [`${found.length - MAX_FOUND} more match. Narrow the query.`] : [];
  return [...found.slice(0, MAX_FOUND).map(skillLine), ...more].join("\n");
}
