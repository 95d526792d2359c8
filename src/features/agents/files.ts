/** Reads, parses and writes profile files. */

import { resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { type Field, foldKey, isFence, readFrontmatter, splitKey } from "../../lib/frontmatter.ts";
import { expandTilde } from "../../lib/paths.ts";
import { firstLine } from "../../lib/text.ts";
import { parseToml } from "../../lib/toml.ts";
import { type Boundary, Effort } from "../../protocol/run-config.ts";
import {
  expandPathVariables,
  listMarkdownFiles,
  pluginVariables,
  readMarkdownFile,
  repositoryFolders,
  sendablePath,
} from "../../runtime/markdown-files.ts";
import { type SettingsFile, textsIn } from "../other-agents/index.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import type { ProfileFolder } from "./profiles.ts";
import { isProfileKey, RESTRICT, restrictionOf, type Setting, settingOf } from "./restrictions.ts";
import {
  NAME_RULE,
  type Profile,
  ProfileColor,
  type ProfileList,
  ProfileName,
  type ProfileProblem,
  QualifiedName,
} from "./schemas.ts";
import { ToolAccess } from "./tool-access.ts";

const MAX_FILES = 500;

/** Null marks a name whose file is broken and may hold a restriction. No other profile may take that name. */
type Names = Map<string, Profile | null>;

type ProfileFile = Pick<Profile, "name" | "source" | "path">;

export function readProfiles(folders: ProfileFolder[], boundary: Boundary): ProfileList {
  const names: Names = new Map(BUILT_IN_PROFILES.map((profile) => [profile.name, profile]));
  const problems: ProfileProblem[] = [];
  const listed: string[] = [];
  for (const folder of folders) {
    for (const [name, profile] of readFolder(folder, boundary, names, { problems, listed })) names.set(name, profile);
  }
  const profiles = [...names.values()].filter((profile) => profile !== null);
  const replaced = [...new Set(listed).difference(new Set([...profiles, ...problems].map(({ path }) => path)))];
  return { profiles, problems, ...(replaced.length > 0 && { replaced }) };
}

function readFolder(
  folder: ProfileFolder,
  boundary: Boundary,
  earlier: Names,
  { problems, listed }: { problems: ProfileProblem[]; listed: string[] },
): Names {
  const { source, isOwn, plugin, config } = folder;
  const isThirdParty = source !== "home" && source !== "project";
  const found: Names = new Map();
  let files: ListedFile[] = [];
  try {
    const options = { nested: isThirdParty, followLinks: isOwn, ...(source === "codex" && { extension: /\.toml$/i }) };
    files = config ? rolesIn(config) : listMarkdownFiles(folder.path, boundary, options);
    // A file that config.toml names is usually in the folder of agents too.
    if (isThirdParty && !config) files = files.filter(({ path }) => !listed.includes(path));
    listed.push(...files.map(({ path }) => path));
  } catch (error) {
    problems.push({ path: folder.path, source, problem: messageOf(error) });
  }
  // Another agent's files, and a plugin's, only fill the names that nobody took.
  // The person's own also replace a built-in, such as `researcher`.
  const isFree = (name: string) => !earlier.has(name) || (isOwn && earlier.get(name)?.source === "built-in");
  // A plugin's stays reachable under a longer name, unless a profile in xagent's own folders is meant to replace it.
  const needsPrefix = (name: string) => !["home", "project"].includes(earlier.get(name)?.source ?? "home");
  if (plugin)
    files = files.map((file) => (needsPrefix(file.name) ? { ...file, name: `${plugin.prefix}:${file.name}` } : file));
  if (isThirdParty) files = files.filter(({ name }) => isFree(name));

  for (const { name, path, description } of files.slice(0, MAX_FILES)) {
    let text: string | undefined;
    try {
      if (config && !isOwn) sendablePath(path, boundary, repositoryFolders(boundary));
      text = path === config?.path ? "" : readMarkdownFile(path, boundary);
      if (!(plugin ? QualifiedName : ProfileName).safeParse(name).success)
        throw new Error(`Rename it: a profile's name ${NAME_RULE}.`);
      if (found.has(name)) throw new Error(`Another file in ${folder.path} has the same name. Rename one.`);
      const expanded = expandPathVariables(text, pluginVariables(plugin, boundary));
      const file = { name, source, path };
      found.set(name, source === "codex" ? parseCodexAgent(expanded, file, description) : parseProfile(expanded, file));
    } catch (error) {
      const withholds = text === undefined || mayRestrict(text);
      const note = withholds && (found.get(name) ?? earlier.get(name)) ? ` Meanwhile, no "${name}" is offered.` : "";
      const ownsName = ProfileName.safeParse(name).success && files.find((file) => file.name === name)?.path === path;
      problems.push({ path, source, problem: messageOf(error) + note, ...(ownsName && { name }) });
      if (withholds) found.set(name, null);
    }
  }
  if (files.length > MAX_FILES) {
    const problem = `Only its first ${MAX_FILES} profiles were read. Remove some.`;
    problems.push({ path: folder.path, source, problem });
    for (const { name } of files.slice(MAX_FILES)) found.set(name, null);
  }
  return found;
}

interface ListedFile {
  name: string;
  path: string;
  /** For a file that has none of its own. */
  description?: unknown;
}

/** Each `[agents.<name>]` table. One with no `config_file` is only a description. */
const rolesIn = ({ path, base, json }: SettingsFile): ListedFile[] =>
  Object.entries(json.agents ?? {}).flatMap(([name, role]) => {
    if (typeof role !== "object") return [];
    const [file = path] = textsIn(role.config_file);
    return { name: name.toLowerCase(), path: resolve(base, expandTilde(file)), description: role.description };
  });

const MAX_WARNINGS = 20;

const restrictionIn = (line: string) => restrictionOf(splitKey(line)?.key ?? "");

/** Whether a file that could not be understood may have been meant to take something away. */
const mayRestrict = (text: string) =>
  text.split(/[\r\n,{]/).some((line) => restrictionIn(line) ?? restrictionOf(line.trim().split(/\s/, 1)[0] ?? ""));

/** Throws a message for the file's author if the text is not a profile. */
export function parseProfile(text: string, file: ProfileFile): Profile {
  const { fields, body } = readFrontmatter(text, isProfileKey);
  refuseRestrictionInBody(body);
  const access = new ToolAccess();
  for (const field of fields) {
    const restriction = restrictionOf(field.key);
    if (restriction) RESTRICT[restriction](field, access);
  }
  const settings = readSettings(fields, file.name, access.warnings);
  const warnings = [...access.warnings].slice(0, MAX_WARNINGS);
  return { ...file, ...settings, role: body, ...access.result(), warnings };
}

/** Codex's agent is TOML, and its keys are read as frontmatter's would be. */
function parseCodexAgent(toml: string, file: ProfileFile, description: unknown): Profile {
  const { developer_instructions: role = "", model_reasoning_effort: effort, ...rest } = parseToml(toml);
  if (typeof role !== "string") throw new Error('Its "developer_instructions" is not text. Put it in quotes.');
  const entries = Object.entries({
    ...(description !== undefined && { description }),
    ...rest,
    ...(effort !== undefined && { effort }),
  });
  const known = entries.filter(([key]) => isProfileKey(key));
  const profile = parseProfile(
    `---\n${known.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join("")}---`,
    file,
  );
  const ignored = entries.flatMap(([key]) => (isProfileKey(key) ? [] : `"${key}" is ignored.`));
  return { ...profile, role: role.trim(), warnings: [...profile.warnings, ...ignored].slice(0, MAX_WARNINGS) };
}

/** A --- inside a description, or one line too early, leaves the keys after it in the role, where they do nothing. */
function refuseRestrictionInBody(body: string) {
  const lines = (body.split(/```|~~~/, 1)[0] ?? "").split("\n");
  const suspects = lines.slice(0, 1);
  let isAboveFence = false;
  for (const line of lines.toReversed()) {
    if (isFence(line) || line.trim() === "") isAboveFence = isFence(line);
    else if (isAboveFence) suspects.push(line);
  }
  const lost = suspects.find((line) => /^[a-z]/.test(line) && restrictionIn(line));
  if (lost) throw new Error(`"${splitKey(lost)?.key}" comes after the --- that ends the frontmatter. Move it above.`);
}

/** None of these restricts, so one that cannot be used is a warning. */
function readSettings(fields: Field[], name: string, warnings: Set<string>) {
  const text = (setting: Setting) => {
    const [field, repeat] = fields.filter(({ key }) => settingOf(key) === setting);
    if (repeat) warnings.add(`"${repeat.key}" is given again on line ${repeat.line}. The first is used.`);
    if (!field || field.value === null) return null;
    if (typeof field.value === "string") return field.value.trim() || null;
    warnings.add(`"${field.key}" is not text, and is ignored.`);
    return null;
  };
  const own = (setting: Setting) => {
    const value = text(setting);
    return value === null || /^(inherit|default|null|~)$/i.test(value) ? null : value;
  };
  const oneOf = <Option extends string>(setting: Setting, options: Option[]) => {
    const value = own(setting);
    const option = options.find((option) => option === value?.toLowerCase()) ?? null;
    if (value && !option) warnings.add(`The ${setting} "${value}" is ignored. Choose from: ${options.join(", ")}.`);
    return option;
  };

  const description = text("description");
  if (!description) throw new Error('It has no description. Add "description:", saying when to use it.');
  const declared = text("name") ?? name;
  if (declared !== name.replace(/^.*:/, ""))
    warnings.add(`Its name is "${name}", after its file, and not "${declared}".`);
  const variant = own("variant");
  if (variant && !/^[\w.-]+(@[\w.-]+)?$/.test(variant)) {
    throw new Error(`The variant "${variant}" cannot be understood. Write <scope>, <scope>@<version> or none.`);
  }
  const color = oneOf("color", ProfileColor.options) ?? "blue";
  return { description, color, variant, model: own("model"), effort: oneOf("effort", Effort.options) };
}

const VARIANT_KEYS = ["name", "description", "color"];

/** A variant's profile holds only instructions, so it cannot change a child's tools, model or variant. */
export function parseInstructionsOnly(written: string, file: ProfileFile): Profile {
  const { name } = file;
  if (!ProfileName.safeParse(name).success) throw new Error(`Rename it: a profile's name ${NAME_RULE}.`);
  if (BUILT_IN_PROFILES.some((profile) => profile.name === name))
    throw new Error("Rename it: a built-in profile has that name.");

  const text = withFrontmatter(written);
  const refused = readFrontmatter(text, isProfileKey).fields.filter(({ key }) => !VARIANT_KEYS.includes(foldKey(key)));
  if (refused.length > 0) {
    throw new Error(`A variant's subagent has instructions only. Remove: ${refused.map(({ key }) => key).join(", ")}.`);
  }
  const profile = parseProfile(text, file);
  if (!profile.role) throw new Error("Its AGENT.md has no instructions. Write some.");
  return { ...profile, variant: "none" };
}

/** Without frontmatter, the first line says what the subagent is for. */
function withFrontmatter(text: string): string {
  const opening = firstLine(text, 200);
  if (isFence(opening)) return text;
  return `---\ndescription: ${JSON.stringify(opening.replace(/^#+\s*/, "") || "None")}\n---\n${text}`;
}

export const TEMPLATE = `---
description: Say here, in one line, what this profile is for.
# Allowlists. Without one, the subagent has all that its parent has.
tools: read, ls, grep, find
plugins: []
---

Describe the role here: what to do, how to go about it, and what to report.
`;

/** A file that reads back as the same profile. It has no `name`, so renaming the file is enough. */
export function renderProfile(profile: Profile): string {
  const { description, color, tools, plugins, variant, model, effort, role } = profile;
  const disallowedTools = profile.disallowedTools.length > 0 ? profile.disallowedTools : null;
  const lines = Object.entries({ description, color, tools, disallowedTools, plugins, variant, model, effort })
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  return `---\n${lines.join("")}---\n\n${role}\n`;
}
