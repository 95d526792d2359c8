import { messageOf } from "../../../lib/errors.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import { listMarkdownFiles, readMarkdownFile } from "../../../runtime/markdown-files.ts";
import { fillPlaces } from "../../../runtime/plugins.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import type { ProfileFolder } from "./folders.ts";
import { mayRestrict, parseProfile } from "./parse.ts";
import { NAME_RULE, type Profile, type ProfileList, ProfileName, type ProfileProblem } from "./schemas.ts";

const MAX_FILES = 500;

/** Null is a name that is withheld: its file may hold a restriction, so no other profile may stand in for it. */
type Names = Map<string, Profile | null>;

export function mergeProfiles(folders: ProfileFolder[], boundary: Boundary): ProfileList {
  const names: Names = new Map(BUILT_IN_PROFILES.map((profile) => [profile.name, profile]));
  const problems: ProfileProblem[] = [];
  for (const folder of folders) {
    for (const [name, profile] of readFolder(folder, boundary, names, problems)) names.set(name, profile);
  }
  return { profiles: [...names.values()].filter((profile) => profile !== null), problems };
}

function readFolder(folder: ProfileFolder, boundary: Boundary, earlier: Names, problems: ProfileProblem[]): Names {
  const { source } = folder;
  const isBorrowed = source === "claude" || source === "plugin";
  const found: Names = new Map();
  let files: ReturnType<typeof listMarkdownFiles> = [];
  try {
    files = listMarkdownFiles(folder.path, boundary, { nested: isBorrowed });
  } catch (error) {
    problems.push({ path: folder.path, source, problem: messageOf(error) });
  }
  // Another agent's files, and a plugin's, only fill the names that nobody took.
  if (isBorrowed) files = files.filter(({ name }) => !earlier.has(name));

  for (const { name, path } of files.slice(0, MAX_FILES)) {
    let text: string | undefined;
    try {
      text = readMarkdownFile(path, boundary);
      if (!ProfileName.safeParse(name).success) throw new Error(`Rename it: a profile's name ${NAME_RULE}.`);
      if (found.has(name)) throw new Error(`Another file in ${folder.path} has the same name. Rename one.`);
      found.set(name, parseProfile(fillPlaces(text, { PLUGIN_ROOT: folder.pluginFolder }), { name, source, path }));
    } catch (error) {
      const withholds = text === undefined || mayRestrict(text);
      const note = withholds && (found.get(name) ?? earlier.get(name)) ? ` Meanwhile, no "${name}" is offered.` : "";
      const ownsName = ProfileName.safeParse(name).success && files.find((file) => file.name === name)?.path === path;
      problems.push({ path, source, problem: messageOf(error) + note, ...(ownsName && { name }) });
      if (withholds) found.set(name, null);
    }
  }
  if (files.length > MAX_FILES) {
    problems.push({
      path: folder.path,
      source,
      problem: `Only its first ${MAX_FILES} profiles were read. Remove some.`,
    });
    for (const { name } of files.slice(MAX_FILES)) found.set(name, null);
  }
  return found;
}
