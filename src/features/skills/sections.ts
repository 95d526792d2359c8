import type { Section } from "../../agent/prompt/sections.ts";
import type { Run } from "../../runtime/feature.ts";
import { SkillLibrary } from "./library.ts";
import { skillLine } from "./words.ts";

const MAX_LIST_CHARS = 12_000;
/** So that a launch stays quick also where hardly any folder gives a line. */
const MAX_READ = 200;

const HEADING = "When a task fits one of these skills, load it with the skill tool first.";
const moreThan = (count: number) => `About ${count} more are installed. Search them with the tool's query.`;

/** Read once a run, so that the sections stay as they are while the model works on a skill. */
const readLibrary = (run: Run) => new SkillLibrary(run.project);

export function skillSections(run: Run): Section[] {
  const { tools, requiredSkills } = run.config;
  const library = () => run.once(readLibrary);
  const sections = tools.includes("skill") ? offer(library(), run.window.instructionChars) : [];
  const asked = run.asked();
  if (requiredSkills.length === 0 && !/\$|\/skill:/i.test(asked)) return sections;
  const { requiredSection }: typeof import("./required.ts") = require("./required.ts");
  return [...sections, ...requiredSection(run, asked, library())];
}

function offer(library: SkillLibrary, instructionChars: number): Section[] {
  const budget = Math.min(MAX_LIST_CHARS, Math.floor(instructionChars / 3));
  const { names } = library;
  let left = budget - HEADING.length - moreThan(names.length).length - 1;
  const lines: string[] = [];
  for (const [place, name] of names.entries()) {
    const skill = library.get(name);
    const line = skill && !skill.manual ? skillLine(skill) : "";
    left -= line.length + 1;
    if (left < 0 || place === MAX_READ) {
      lines.push(moreThan(names.length - place));
      break;
    }
    if (line) lines.push(line);
  }
  return lines.length > 0 ? [{ id: "skills", order: 500, budget, text: [HEADING, ...lines].join("\n") }] : [];
}
