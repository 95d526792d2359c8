/** The prompt's sections on skills: the list of them, those that a summary replaced, and those that a request requires. */

import type { Section } from "../../agent/prompt/sections.ts";
import { pathsOf } from "../../agent/tool.ts";
import { folderOf, foldersDownTo } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Run, RunHooks } from "../../runtime/feature.ts";
import { folderLocations } from "../other-agents/index.ts";
import { type LoadedSkill, skillText } from "./files.ts";
import { SkillLibrary } from "./library.ts";

const MAX_LIST_CHARS = 12_000;
/** Keeps a launch quick when most skills are manual or broken, and so never fill the list. */
const MAX_READ = 200;

const HEADING = "When a task fits one of these skills, load it with the skill tool first.";
const moreThan = (count: number) => `About ${count} more are installed. Search them with the tool's query.`;

/** The folders below the root that have skills of their own, and in which a tool has touched something. */
export const enteredFolders = () => new Set<string>();

export function attachSkills(run: Run): RunHooks {
  const { tools, requiredSkills, workspaceRoot } = run.config;
  const entered = run.once(enteredFolders);
  // Read once a run, so that the sections stay the same while the model edits a skill.
  let loaded: SkillLibrary | undefined;
  const library = () => (loaded ??= new SkillLibrary(run.project, { entered }));
  const warned = new Set<string>();
  function warnOnce(code: string, text: string) {
    if (!warned.has(text)) run.notice("warning", code, text);
    warned.add(text);
  }
  return {
    sections() {
      const sections = tools.includes("skill")
        ? [...listSection(library(), run.window.instructionChars), ...summarisedSections(run, library())]
        : [];
      const asked = run.asked();
      if (requiredSkills.length === 0 && !/\$|\/skill:/i.test(asked)) return sections;
      // Few requests name a skill, and a section cannot wait for an `import()`.
      const { requiredSection }: typeof import("./required.ts") = require("./required.ts");
      return [...sections, ...requiredSection(run, asked, library(), warnOnce)];
    },
    afterCall({ effect }) {
      const known = entered.size;
      for (const folder of pathsOf(effect).flatMap((path) => foldersDownTo(folderOf(path), workspaceRoot).slice(1)))
        if (folderLocations(run.project, "skills", folder).length > 0) entered.add(folder);
      if (entered.size === known) return;
      loaded = undefined;
      run.refreshSections();
    },
  };
}

/** Before a skill's name, among a conversation's values. The value is the call that last loaded it. */
export const LOADED_BY = "skill:";

/** A summary would keep only the gist of a skill, so the skills that it replaced are sent again. */
function summarisedSections(run: Run, library: SkillLibrary): Section[] {
  const skills = run.services.store.sessions
    .values(run.transcriptId, LOADED_BY)
    .flatMap(({ key, value }) => (run.wasSummarised(value) && library.get(key.slice(LOADED_BY.length))) || []);
  const budget = Math.floor(run.window.instructionChars / skills.length);
  const lead = "You loaded this earlier. ";
  return skills.map((skill) => ({
    id: LOADED_BY + skill.name,
    order: 740,
    budget,
    text: lead + skillText(skill, budget - lead.length),
  }));
}

function listSection(library: SkillLibrary, instructionChars: number): Section[] {
  const budget = Math.min(MAX_LIST_CHARS, Math.floor(instructionChars / 3));
  const { names } = library;
  let left = budget - HEADING.length - moreThan(names.length).length - 1;
  const lines: string[] = [];
  for (const [index, name] of names.entries()) {
    const skill = library.get(name);
    const line = skill && !skill.manual ? skillLine(skill) : "";
    left -= line.length + 1;
    if (left < 0 || index === MAX_READ) {
      lines.push(moreThan(names.length - index));
      break;
    }
    if (line) lines.push(line);
  }
  return lines.length > 0 ? [{ id: "skills", order: 500, budget, text: [HEADING, ...lines].join("\n") }] : [];
}

export const skillLine = ({ name, description }: LoadedSkill) => `- ${name}: ${cutEnd(description, 400)}`;
