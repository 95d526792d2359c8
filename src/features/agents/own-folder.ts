/** The two folders whose profiles are ours to create and remove. */
import { existsSync } from "node:fs";
import * as z from "zod";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { type Folder, Folders } from "../../lib/files/folder.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { listMarkdownFiles } from "../../runtime/markdown-files.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { profileFolders } from "./profiles/folders.ts";

export const Scope = z.enum(["home", "project"]);
type Scope = z.infer<typeof Scope>;

/** The file of that name, whether or not it gives a profile. */
export function ownFile(boundary: Boundary, scope: Scope, name: string): string | undefined {
  const path = profileFolders(boundary)[scope];
  if (!existsSync(path)) return undefined;
  try {
    return listMarkdownFiles(path, boundary).find((file) => file.name === name)?.path;
  } catch (error) {
    throw new XagentError("invalid_request", `${path}: ${messageOf(error)}`);
  }
}

/** The folder is reached through no link, since a repository could point one anywhere. */
export function changeOwnFolder(boundary: Boundary, scope: Scope, change: (folder: Folder) => void) {
  const path = profileFolders(boundary)[scope];
  if (isHidden(boundary, path)) throw new XagentError("invalid_request", `${path} is hidden by sandbox.hide.`);
  using folders = new Folders();
  try {
    change(folders.reach(path, { create: true }));
  } catch (error) {
    const viaLink = `${path} leads through a symlink, so nothing was changed. Change the file yourself, where it really is.`;
    throw new XagentError("invalid_request", codeOf(error) === "ELOOP" ? viaLink : messageOf(fileError(error, path)));
  }
}
