/** Skills on disk. Finding them reads only the folders above them, so a launch opens no more than it will list. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { assertTypable, typedName } from "../../lib/text.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { entriesOf, readMarkdownFile } from "../../runtime/markdown-files.ts";
import { fillPlaces } from "../../runtime/plugins.ts";
import { parseSkill } from "./parse.ts";
import type { Skill, SkillList } from "./schemas.ts";
import type { SkillFolder } from "./sources.ts";

const MAX_SKILLS = 5_000;

type Problems = SkillList["problems"];

export interface LoadedSkill extends Skill {
  text: string;
}

/** What may be a skill, before it is read. */
export interface Candidate {
  name: string;
  folder: string;
  /** Throws, in words for its author, if it is none. */
  read(): Omit<LoadedSkill, "overrides">;
}

export function candidatesIn(from: SkillFolder, boundary: Boundary, problems: Problems): Candidate[] {
  try {
    return foldersIn(from, boundary, problems).map((folder) => {
      const name = typedName(basename(folder));
      return { name, folder, read: () => readSkill(name, folder, from, boundary) };
    });
  } catch (error) {
    problems.push({ path: from.path, problem: messageOf(error) });
    return [];
  }
}

function foldersIn({ path, source }: SkillFolder, boundary: Boundary, problems: Problems): string[] {
  const entries = entriesOf(path, boundary).filter(({ name }) => !name.startsWith("."));
  // A plugin's manifest may name a skill's own folder.
  if (source === "plugin" && entries.some(({ name }) => name === "SKILL.md")) return [path];
  for (const { name } of entries.filter((entry) => entry.isFile() && /^(?!readme\.).*\.md$/i.test(entry.name)))
    problems.push({ path: join(path, name), problem: "A skill is a folder. Move this to <name>/SKILL.md." });
  const folders = entries.filter((entry) => !entry.isFile());
  if (folders.length > MAX_SKILLS)
    problems.push({ path, problem: `Only its first ${MAX_SKILLS} skills were read. Remove some.` });
  return folders.slice(0, MAX_SKILLS).map(({ name }) => `${path}/${name}`);
}

function readSkill(name: string, folder: string, { source, plugin, pluginFolder }: SkillFolder, boundary: Boundary) {
  assertTypable(name);
  const path = skillFile(folder, boundary);
  const { text, ...about } = parseSkill(readMarkdownFile(path, boundary));
  const places = { SKILL_DIR: folder, PLUGIN_ROOT: pluginFolder };
  return { name, ...about, source, plugin, path, text: fillPlaces(text, places) };
}

function skillFile(folder: string, boundary: Boundary): string {
  const usual = `${folder}/SKILL.md`;
  if (existsSync(usual)) return usual;
  const other = entriesOf(folder, boundary).find(({ name }) => name.toLowerCase() === "skill.md");
  if (!other) throw new Error("It has no SKILL.md. Add one.");
  return join(folder, other.name);
}
