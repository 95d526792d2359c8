/** Reads skills from disk. Listing them reads only their parent folders, so a launch opens no more files than it needs. */

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { foldKey, readFrontmatter, textField } from "../../lib/frontmatter.ts";
import { assertTypable, head, typedName } from "../../lib/text.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { entriesOf, expandPathVariables, readMarkdownFile } from "../../runtime/markdown-files.ts";
import type { SkillFolder } from "./library.ts";
import type { Skill, SkillList } from "./schemas.ts";

const MAX_SKILLS = 5_000;

type Problems = SkillList["problems"];

export interface LoadedSkill extends Skill {
  text: string;
}

/** What may be a skill, before it is read. */
export interface SkillCandidate {
  name: string;
  folder: string;
  /** Throws a message for its author if it is not a valid skill. */
  read(): Omit<LoadedSkill, "overrides">;
}

export function candidatesIn(from: SkillFolder, boundary: Boundary, problems: Problems): SkillCandidate[] {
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
  const variables = { SKILL_DIR: folder, PLUGIN_ROOT: pluginFolder };
  return { name, ...about, source, plugin, path, text: expandPathVariables(text, variables) };
}

function skillFile(folder: string, boundary: Boundary): string {
  const usual = `${folder}/SKILL.md`;
  if (existsSync(usual)) return usual;
  const other = entriesOf(folder, boundary).find(({ name }) => name.toLowerCase() === "skill.md");
  if (!other) throw new Error("It has no SKILL.md. Add one.");
  return join(folder, other.name);
}

const KEYS = ["name", "description", "whentouse", "disablemodelinvocation"];

/** Throws a message for the file's author if the text is not a skill. Keys that name tools or models are ignored. */
export function parseSkill(text: string) {
  const { fields, body } = readFrontmatter(text, (key) => KEYS.includes(foldKey(key)));
  const description = textField(fields, "description");
  if (!description) throw new Error('It has no description. Add "description:", saying when to use it.');
  return {
    description: `${description} ${textField(fields, "whentouse")}`.replace(/\s+/g, " ").trim(),
    manual: /^(true|yes|on|1)$/i.test(textField(fields, "disablemodelinvocation")),
    text: body,
  };
}

/** As the model gets it, in at most `chars` characters. */
export function skillText({ name, path, text }: LoadedSkill, chars: number): string {
  const lines = [
    `Skill ${name}.`,
    path && `Its files are in ${dirname(path)}, where its relative paths start.`,
    text.includes("$ARGUMENTS") && path && "$ARGUMENTS stands for what the person asked.",
  ];
  const whole = `${lines.filter(Boolean).join(" ")}\n\n${text}`;
  if (whole.length <= chars) return whole;
  const mark = `\n[Cut to fit.${path ? ` Read the rest in ${path}.` : ""}]`;
  return head(whole, Math.max(0, chars - mark.length)) + mark;
}
