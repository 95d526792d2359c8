import { nearest, typedName } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { LoadedSkill } from "./files.ts";
import type { SkillLibrary } from "./library.ts";

export function findSkill(library: SkillLibrary, written: string): LoadedSkill {
  const name = typedName(written).replace(/^\$/, "");
  const skill = library.get(name);
  if (skill) return skill;
  if (library.has(name)) throw new XagentError("invalid_config", library.whyMissing(name));
  const near = nearest(name, library.names);
  const next = near ? `Did you mean ${near}?` : "List or search the skills for its name.";
  throw new XagentError("not_found", `There is no skill "${written}". ${next}`);
}

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The best first. A word counts for more in a name, and for less the more skills have it. */
export function searchSkills(skills: LoadedSkill[], query: string): LoadedSkill[] {
  // "migrations" should find "migration".
  const words = new Set(wordsOf(query).map((word) => word.replace(/(?<=.{3})(ing|e?s|ed)$/, "")));
  if (words.size === 0) return skills;
  const scores = new Map<LoadedSkill, number>();
  for (const word of words) {
    const having = skills.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(word));
    const weight = Math.log(1 + skills.length / having.length);
    for (const skill of having)
      scores.set(skill, (scores.get(skill) ?? 0) + weight * (skill.name.includes(word) ? 2 : 1));
  }
  return [...scores].sort(([, a], [, b]) => b - a).map(([skill]) => skill);
}
