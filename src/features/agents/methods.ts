import { closeSync, existsSync, fchmodSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { type Folder, Folders } from "../../lib/files/folder.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { listMarkdownFiles, markdownNameOf } from "../../runtime/markdown-files.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd, projectContextAt } from "../../runtime/project.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { parseProfile, renderProfile, TEMPLATE } from "./files.ts";
import { loadProfiles, profileFolders } from "./profiles.ts";
import { Profile, ProfileList, ProfileName, QualifiedName } from "./schemas.ts";

/** The two folders in which xagent may create and remove profiles. */
const Scope = z.enum(["home", "project"]);
type Scope = z.infer<typeof Scope>;

export const methods = {
  "agents.list": defineMethod({
    description: "Lists the subagent profiles that the next run would have, and the files that gave none.",
    params: z.strictObject({ cwd: Cwd }),
    result: ProfileList,
    handle: ({ cwd }, { services }) => loadProfiles(projectContextAt(cwd, services)),
  }),

  "agents.get": defineMethod({
    description: "Gives the profile in force under a name.",
    params: z.strictObject({ name: QualifiedName, cwd: Cwd }),
    result: Profile,
    handle: ({ name, cwd }, { services }) => findProfile(loadProfiles(projectContextAt(cwd, services)), name),
  }),

  "agents.create": defineMethod({
    description: "Writes a new profile file, to be edited. It never overwrites one.",
    params: z.strictObject({
      name: ProfileName.refine((name) => name !== "readme", "is kept for a folder's notes"),
      scope: Scope,
      from: QualifiedName.optional().describe(
        "The profile to copy. By default, the one that has the name now, if any.",
      ),
      cwd: Cwd,
    }),
    result: Profile,
    handle({ name, scope, from, cwd }, { services }) {
      const project = projectContextAt(cwd, services);
      const { boundary } = project;
      const existing = ownFile(boundary, scope, name);
      if (existing) throw alreadyThere(existing);

      const list = loadProfiles(project);
      const original = from ? findProfile(list, from) : list.profiles.find((profile) => profile.name === name);
      const text = original ? renderProfile(original) : TEMPLATE;
      const path = join(profileFolders(boundary)[scope], `${name}.md`);
      const profile = parseProfile(text, { name, source: scope, path });

      if (scope === "home") makePrivateFolder(boundary.home);
      changeOwnFolder(boundary, scope, (folder) => {
        try {
          writeNew(folder, `${name}.md`, text);
        } catch (error) {
          throw codeOf(error) === "EEXIST" ? alreadyThere(path) : error;
        }
      });
      return profile;
    },
  }),

  "agents.remove": defineMethod({
    description: "Deletes a profile file of the home or the project. Of a symlink, only the link goes.",
    params: z.strictObject({
      name: ProfileName,
      scope: Scope.optional().describe("By default the project's file, or else the home's."),
      cwd: Cwd,
    }),
    result: z.object({ path: z.string() }),
    handle({ name, scope: only, cwd }, { services }) {
      const project = projectContextAt(cwd, services);
      const { boundary } = project;
      for (const scope of only ? [only] : (["project", "home"] as const)) {
        const path = ownFile(boundary, scope, name);
        if (!path) continue;
        changeOwnFolder(boundary, scope, (folder) => folder.removeFile(basename(path)));
        return { path };
      }

      const { source, path } = findProfile(loadProfiles(project), name);
      if (source === "home" || source === "project") {
        throw new XagentError("not_found", `The ${only} has no profile "${name}". The ${source} has one: ${path}.`);
      }
      const why = path
        ? `${path} is ${source === "plugin" ? "a plugin's file" : "another agent's file. Delete it yourself"}`
        : `"${name}" is built in`;
      throw invalidRequest(`${why}. To turn it off, give its name to a profile with "disabled: true".`);
    },
  }),
};

function findProfile({ profiles, problems }: ProfileList, name: string): Profile {
  const profile = profiles.find((profile) => profile.name === name);
  if (profile) return profile;
  const broken = problems.findLast(({ path }) => markdownNameOf(path) === name);
  if (broken) throw new XagentError("invalid_config", `${broken.path}: ${broken.problem}`);
  throw new XagentError("not_found", `There is no profile "${name}". \`xagent agents\` lists them.`);
}

/** The file of that name, whether or not it gives a profile. */
function ownFile(boundary: Boundary, scope: Scope, name: string): string | undefined {
  const path = profileFolders(boundary)[scope];
  if (!existsSync(path)) return undefined;
  try {
    return listMarkdownFiles(path, boundary).find((file) => file.name === name)?.path;
  } catch (error) {
    throw invalidRequest(`${path}: ${messageOf(error)}`);
  }
}

/** The folder is reached through no link, since a repository could point one anywhere. */
function changeOwnFolder(boundary: Boundary, scope: Scope, change: (folder: Folder) => void) {
  const path = profileFolders(boundary)[scope];
  if (isHidden(boundary, path)) throw invalidRequest(`${path} is hidden by sandbox.hide.`);
  using folders = new Folders();
  try {
    change(folders.reach(path, { create: true }));
  } catch (error) {
    const viaLink = `${path} leads through a symlink, so nothing was changed. Change the file yourself, where it really is.`;
    throw invalidRequest(codeOf(error) === "ELOOP" ? viaLink : messageOf(fileError(error, path)));
  }
}

const alreadyThere = (path: string) => invalidRequest(`${path} already exists. Edit it, or choose another name.`);

function writeNew(folder: Folder, name: string, text: string) {
  const fd = folder.createFile(name);
  try {
    fchmodSync(fd, 0o666 & ~process.umask());
    writeFileSync(fd, text);
  } catch (error) {
    folder.removeFile(name);
    throw error;
  } finally {
    closeSync(fd);
  }
}
