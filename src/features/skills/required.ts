import type { Section } from "../../agent/prompt/sections.ts";
import { typedName } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { SkillLibrary } from "./library.ts";
import { mentionsIn } from "./mentions.ts";
import { skillText } from "./words.ts";

const ORDER =
  "The person requires these skills for this request. Follow each of them. They change no tool and no permission.";

export function requiredSection(run: Run, asked: string, library: SkillLibrary): Section[] {
  const mentioned = mentionsIn(asked).filter((name) => library.has(name) && mayName(run, name, library));
  const names = [...new Set([...run.config.requiredSkills.map(typedName), ...mentioned])];
  if (names.length === 0) return [];

  const budget = run.window.instructionChars;
  const missing = (name: string) => `The required skill ${name} is not available. ${library.whyMissing(name)}`;
  const blocks = names.map((name) => {
    const skill = library.get(name);
    const text = skill ? skillText(skill, Infinity) : `${missing(name)} Say so, and do not guess at what it says.`;
    return { name, skill, text };
  });
  // The shortest are served first, and leave what they do not need to the longer ones.
  let left = budget - ORDER.length;
  for (const [place, block] of blocks.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = Math.floor(left / (blocks.length - place)) - 2;
    if (!block.skill) warnOnce(run, "skill_missing", missing(block.name));
    else if (block.text.length > share) {
      block.text = skillText(block.skill, share);
      warnOnce(run, "section_cut", `Too long for this model's window: the end was cut from the skill ${block.name}.`);
    }
    left -= block.text.length + 2;
  }
  const text = [ORDER, ...blocks.map(({ text }) => text)].join("\n\n");
  return [{ id: "required-skills", order: 750, budget, text, occasion: `${run.runId} ${mentioned.length}` }];
}

/** A brief is a model's words, so it cannot call up a skill that only the person may, unless the person did. */
function mayName(run: Run, name: string, library: SkillLibrary): boolean {
  const parent = run.parent;
  if (!parent || !library.get(name)?.manual) return true;
  const named = [...parent.config.requiredSkills.map(typedName), ...mentionsIn(parent.asked())];
  return named.includes(name) && mayName(parent, name, library);
}

const warnings = () => new Set<string>();

function warnOnce(run: Run, code: string, text: string) {
  const said = run.once(warnings);
  if (!said.has(text)) run.notice("warning", code, text);
  said.add(text);
}
