/** Reads skills from disk. Listing them opens none, so a launch opens no more files than it needs. */

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, tryOr } from "../../lib/errors.ts";
import { foldKey, isFence, readFrontmatter, textField } from "../../lib/frontmatter.ts";
import { realPath, sortedEntries } from "../../lib/paths.ts";
import { fillPlaceholders, numberNamedArguments } from "../../lib/placeholders.ts";
import { assertTypable, firstLine, head, typedName } from "../../lib/text.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import {
  entriesOf,
  expandPathVariables,
  listMarkdownFiles,
  nestedNameOf,
  pluginVariables,
  readMarkdownFile,
  repositoryFolders,
  sendablePath,
} from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { codexConfigs, settingsFiles, textsIn } from "../other-agents/index.ts";
import type { SkillFolder } from "./library.ts";
import type { Skill, SkillList } from "./schemas.ts";

const MAX_SKILLS = 5_000;
const MAX_DEPTH = 4;
/** A link may lead to the top of the file system. */
const MAX_FOLDERS = 20_000;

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

/** Those that another agent's settings turn off are put in `turnedOff`, with the settings file. */
export function candidatesIn(
  from: SkillFolder,
  project: ProjectContext,
  problems: Problems,
  turnedOff: Map<string, string>,
): SkillCandidate[] {
  return listCandidates(from, project.boundary, problems).flatMap((one) => {
    const [state, file = ""] = switchesOf(one, from, project).at(-1) ?? [];
    if (state === "user-invocable-only") return { ...one, read: () => ({ ...one.read(), manual: true }) };
    if (state !== "off") return one;
    turnedOff.set(one.folder, file);
    return [];
  });
}

/** What the settings of the agent that reads this folder say of a skill, in Claude Code's words. The last wins. */
function switchesOf({ name, folder }: SkillCandidate, from: SkillFolder, project: ProjectContext): string[][] {
  if (from.plugin) return [];
  if (from.agent === "claude")
    return settingsFiles(project).flatMap(({ path, json }) =>
      textsIn(Object(json.skillOverrides)[name]).map((state) => [state, path]),
    );
  if (from.agent !== "codex" && !from.path.endsWith("/.agents/skills")) return [];
  return codexConfigs(project).flatMap(({ path, base, json }) =>
    [Object(json.skills).config ?? []].flat().flatMap((entry) => {
      const paths = textsIn(entry?.path).map((one) => realPath(one.replace(/\/SKILL\.md$/i, ""), base));
      const isNamed = entry?.name === name || paths.includes(realPath(folder));
      return isNamed ? [[entry.enabled === false ? "off" : "on", path]] : [];
    }),
  );
}

function listCandidates(from: SkillFolder, boundary: Boundary, problems: Problems): SkillCandidate[] {
  try {
    if (from.hasCommands) return commandsIn(from, boundary);
    return foldersIn(from, boundary, problems).map((folder) => {
      // A plugin's own folder may be named after its version.
      const name = folder === from.plugin?.folder ? from.plugin.prefix : typedName(basename(folder));
      const read = () => readSkill(name, skillFile(folder, boundary), from, boundary);
      return { name, folder, read };
    });
  } catch (error) {
    problems.push({ path: from.path, problem: messageOf(error) });
    return [];
  }
}

function commandsIn(from: SkillFolder, boundary: Boundary): SkillCandidate[] {
  const files = listMarkdownFiles(from.path, boundary, { nested: true, followLinks: from.source === "home" });
  return files.slice(0, MAX_SKILLS).map(({ path }) => {
    const name = nestedNameOf(path, path === from.path ? dirname(path) : from.path);
    return { name, folder: path, read: () => readSkill(name, path, from, boundary) };
  });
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
  const searched = { count: 0 };
  const skills = folders.slice(0, MAX_SKILLS).flatMap(({ name }) => {
    const found = skillsBelow(`${path}/${name}`, MAX_DEPTH, searched);
    return found.length > 0 ? found : `${path}/${name}`;
  });
  if (searched.count > MAX_FOLDERS)
    problems.push({ path, problem: `Only its first ${MAX_FOLDERS} folders were searched. Remove some.` });
  return skills;
}

/** A folder that is no skill may group some. A link in there may be a skill but not a group, so the walk cannot loop. */
function skillsBelow(folder: string, depth: number, searched: { count: number }): string[] {
  if (existsSync(`${folder}/SKILL.md`)) return [folder];
  if (++searched.count > MAX_FOLDERS) return [];
  const entries = tryOr(() => sortedEntries(folder), []);
  if (entries.some(({ name }) => name.toLowerCase() === "skill.md")) return [folder];
  return entries.flatMap((entry) => {
    const isSkipped = depth === 0 || entry.isFile() || /^(\.|node_modules$)/.test(entry.name);
    return isSkipped ? [] : skillsBelow(join(folder, entry.name), entry.isDirectory() ? depth - 1 : 0, searched);
  });
}

function readSkill(
  name: string,
  path: string,
  { source, plugin, agent, hasCommands }: SkillFolder,
  boundary: Boundary,
) {
  for (const part of hasCommands ? name.split(":") : [name]) assertTypable(part);
  const written = readMarkdownFile(path, boundary);
  // Claude Code needs no frontmatter. But then any text would do as a skill, so a repository's must be its own.
  const within = source === "home" ? undefined : plugin ? [plugin.folder] : repositoryFolders(boundary);
  const isLoose = agent === "claude" && tryOr(() => !!sendablePath(path, boundary, within), false);
  const { text, ...about } = parseSkill(written, isLoose);
  const variables = { SKILL_DIR: dirname(path), ...pluginVariables(plugin, boundary) };
  return { name, ...about, source, plugin: plugin?.name ?? null, path, text: expandPathVariables(text, variables) };
}

function skillFile(folder: string, boundary: Boundary): string {
  const usual = `${folder}/SKILL.md`;
  if (existsSync(usual)) return usual;
  const other = entriesOf(folder, boundary).find(({ name }) => name.toLowerCase() === "skill.md");
  if (!other) throw new Error("It has no SKILL.md. Add one.");
  return join(folder, other.name);
}

const KEYS = ["name", "description", "whentouse", "arguments", "disablemodelinvocation"];
export const isSkillKey = (key: string) => KEYS.includes(foldKey(key));

/** Throws a message for the file's author if the text is not a skill. Keys that name tools or models are ignored. */
export function parseSkill(text: string, isLoose = false) {
  const isBare = isLoose && !isFence(firstLine(text, 200));
  const { fields, body } = readFrontmatter(isBare ? `---\n---\n${text}` : text, isSkillKey);
  const description = textField(fields, "description") || (isLoose ? firstLine(body.replace(/^#+/, ""), 100) : "");
  if (!description) throw new Error('It has no description. Add "description:", saying when to use it.');
  return {
    description: `${description} ${textField(fields, "whentouse")}`.replace(/\s+/g, " ").trim(),
    manual: /^(true|yes|on|1)$/i.test(textField(fields, "disablemodelinvocation")),
    text: numberNamedArguments(body, fields),
  };
}

/** As the model gets it, in at most `chars` characters. A `$1` that `args` has no word for may be a shell's, and stays. */
export function skillText({ name, path, text: written }: LoadedSkill, chars: number, args?: string): string {
  const text = args === undefined || !path ? written : fillPlaceholders(written, args, (value, as) => value ?? as);
  const lines = [
    `Skill ${name}.`,
    path && `Its files are in ${dirname(path)}, where its relative paths start.`,
    text.includes("$ARGUMENTS") && path && "$ARGUMENTS stands for what the person asked.",
    /(?<!\S)!`|```!/.test(text) && path && "!`command` stands for its output: run it, unless that is attached.",
  ];
  const whole = `${lines.filter(Boolean).join(" ")}\n\n${text}`;
  if (whole.length <= chars) return whole;
  const mark = `\n[Cut to fit.${path ? ` Read the rest in ${path}.` : ""}]`;
  return head(whole, Math.max(0, chars - mark.length)) + mark;
}
