/** What the skill tool does: loads a skill by name, or searches by words. */

import type { ToolOutput } from "../../agent/tool.ts";
import { cutEnd, nearest, typedName } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { type LoadedSkill, skillText } from "./files.ts";
import { SkillLibrary } from "./library.ts";
import { enteredFolders, LOADED_BY, skillLine } from "./prompt.ts";

const MAX_FOUND = 15;

type Input = { name?: string | undefined; args?: string | undefined; query?: string | undefined };

/** The folders are read again, so that the model can try a skill that it has just written. */
export function useSkill({ name, args, query = "" }: Input, { run, callId, maxChars }: ToolContext): ToolOutput {
  const library = new SkillLibrary(run.project, { entered: run.once(enteredFolders) });
  if (!name) return { text: cutEnd(search(library, query), maxChars) };
  const skill = findSkill(library, name);
  if (skill.manual) throw new Error(`${skill.name} is used only when the person names it, as $${skill.name}.`);
  return {
    text: skillText(skill, maxChars, args),
    details: { name: skill.name, path: skill.path },
    inSameTransaction: () => run.services.store.sessions.setValue(run.transcriptId, LOADED_BY + skill.name, callId),
  };
}

function search(library: SkillLibrary, query: string): string {
  const offered = library.all().filter(({ manual }) => !manual);
  const found = searchSkills(offered, query);
  if (found.length === 0) return `None of the ${offered.length} skills matches. Try other words, or go on without one.`;
  const more = found.length > MAX_FOUND ? [`${found.length - MAX_FOUND} more match. Narrow the query.`] : [];
  return [...found.slice(0, MAX_FOUND).map(skillLine), ...more].join("\n");
}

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
function searchSkills(skills: LoadedSkill[], query: string): LoadedSkill[] {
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
