import { closeSync, fchmodSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { codeOf } from "../../lib/errors.ts";
import type { Folder } from "../../lib/files/folder.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { enabledPlugins } from "../../runtime/plugins.ts";
import { boundaryAt, Cwd } from "../../runtime/project.ts";
import { findProfile } from "./find.ts";
import { changeOwnFolder, ownFile, Scope } from "./own-folder.ts";
import { profileFolders } from "./profiles/folders.ts";
import { loadProfiles } from "./profiles/load.ts";
import { parseProfile } from "./profiles/parse.ts";
import { Profile, ProfileList, ProfileName } from "./profiles/schemas.ts";
import { renderProfile, TEMPLATE } from "./render.ts";

const alreadyThere = (path: string) =>
  new XagentError("invalid_request", `${path} already exists. Edit it, or choose another name.`);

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

export const methods = {
  "agents.list": defineMethod({
    description: "Lists the subagent profiles that the next run would have, and the files that gave none.",
    params: z.strictObject({ cwd: Cwd }),
    result: ProfileList,
    handle: ({ cwd }, { services }) => loadProfiles(boundaryAt(cwd, services), enabledPlugins(services)),
  }),

  "agents.get": defineMethod({
    description: "Gives the profile in force under a name.",
    params: z.strictObject({ name: ProfileName, cwd: Cwd }),
    result: Profile,
    handle: ({ name, cwd }, { services }) =>
      findProfile(loadProfiles(boundaryAt(cwd, services), enabledPlugins(services)), name),
  }),

  "agents.create": defineMethod({
    description: "Writes a new profile file, to be edited. It never overwrites one.",
    params: z.strictObject({
      name: ProfileName.refine((name) => name !== "readme", "is kept for a folder's notes"),
      scope: Scope,
      from: ProfileName.optional().describe("The profile to copy. By default, the one that has the name now, if any."),
      cwd: Cwd,
    }),
    result: Profile,
    handle({ name, scope, from, cwd }, { services }) {
      const boundary = boundaryAt(cwd, services);
      const existing = ownFile(boundary, scope, name);
      if (existing) throw alreadyThere(existing);

      const list = loadProfiles(boundary, enabledPlugins(services));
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
      const boundary = boundaryAt(cwd, services);
      for (const scope of only ? [only] : (["project", "home"] as const)) {
        const path = ownFile(boundary, scope, name);
        if (!path) continue;
        changeOwnFolder(boundary, scope, (folder) => folder.removeFile(basename(path)));
        return { path };
      }

      const { source, path } = findProfile(loadProfiles(boundary, enabledPlugins(services)), name);
      if (source === "home" || source === "project") {
        throw new XagentError("not_found", `The ${only} has no profile "${name}". The ${source} has one: ${path}.`);
      }
      const why = path
        ? `${path} is ${source === "plugin" ? "a plugin's file" : "another agent's file. Delete it yourself"}`
        : `"${name}" is built in`;
      throw new XagentError(
        "invalid_request",
        `${why}. To turn it off, give its name to a profile with "disabled: true".`,
      );
    },
  }),
};
