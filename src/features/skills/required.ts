/**
 * Puts the skills that a request requires, by `$name` or by option, into the prompt. The user's message is sent
 * unchanged. The skills' text is a section, so it outlasts a compaction, and it is withdrawn at the next request.
 */

import type { Section } from "../../agent/prompt/sections.ts";
import { NAME, typedName } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import { skillText } from "./files.ts";
import type { SkillLibrary } from "./library.ts";

const HEADING =
  "The person requires these skills for this request. Follow each of them. They change no tool and no permission.";

export function requiredSection(
  run: Run,
  asked: string,
  library: SkillLibrary,
  warn: (code: string, text: string) => void,
): Section[] {
  const mentioned = mentionsIn(asked).filter((name) => library.has(name) && mayName(run, name, library));
  const names = [...new Set([...run.config.requiredSkills.map(typedName), ...mentioned])];
  if (names.length === 0) return [];

  const budget = run.window.instructionChars;
  const missing = (name: string) => `The required skill ${name} is not available. ${library.whyMissing(name)}`;
  const blocks = names.map((name) => {
    const skill = library.get(name);
    const args = argumentsFor(name, asked);
    const text = skill
      ? skillText(skill, Infinity, args)
      : `${missing(name)} Say so, and do not guess at what it says.`;
    return { name, skill, args, text };
  });
  // The shortest are served first, and leave what they do not need to the longer ones.
  let left = budget - HEADING.length;
  for (const [index, block] of blocks.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = Math.floor(left / (blocks.length - index)) - 2;
    if (!block.skill) warn("skill_missing", missing(block.name));
    else if (block.text.length > share) {
      block.text = skillText(block.skill, share, block.args);
      warn("section_cut", `Too long for this model's context window: the end was cut from the skill ${block.name}.`);
    }
    left -= block.text.length + 2;
  }
  const text = [HEADING, ...blocks.map(({ text }) => text)].join("\n\n");
  return [{ id: "required-skills", order: 750, budget, text, occasion: `${run.runId} ${mentioned.length}` }];
}

const MAX_ARGUMENT_CHARS = 2_000;

/** The last paragraph that names the skill, less the name if it comes first. A long one is not repeated in the skill. */
function argumentsFor(name: string, asked: string): string | undefined {
  const paragraph = asked.split(/\n\s*\n/).findLast((text) => mentionsIn(text).includes(name));
  if (paragraph === undefined || paragraph.length > MAX_ARGUMENT_CHARS) return undefined;
  return paragraph.replace(/^.*?^\s*\/skill:\S+|^\s*\$\S+/ims, "").trim();
}

/** A model writes a subagent's brief. So the brief can require a manual skill only if the person did. */
function mayName(run: Run, name: string, library: SkillLibrary): boolean {
  const parent = run.parent;
  if (!parent || !library.get(name)?.manual) return true;
  const named = [...parent.config.requiredSkills.map(typedName), ...mentionsIn(parent.asked())];
  return named.includes(name) && mayName(parent, name, library);
}

/** A word starts after anything that could not be part of one. A backslash keeps it text. */
const MENTION = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}_$\\])\$|^[^\S\r\n]*/[Ss][Kk][Ii][Ll][Ll]:(?<isCommand>))(?<word>${NAME.source})(?<rest>:${NAME.source})?(?![\p{L}\p{N}_])`,
  "gmu",
);

/** The words of a message that would require a skill of that name, in order. `$HOME` is a variable, whatever is installed. */
export function mentionsIn(message: string): string[] {
  return [...message.matchAll(MENTION)].flatMap(({ groups: { word = "", rest, isCommand } = {} }) => {
    const isVariable = isCommand === undefined && /^[A-Z_][A-Z\d_]*$/.test(word);
    return isVariable ? [] : [...(rest ? [word + rest] : []), word].map((name) => name.toLowerCase());
  });
}
