/** The two files that `mcp.add` and `mcp.remove` change. People edit them too, so nothing of theirs may be lost. */
import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { makePrivateFolder } from "../../lib/home.ts";
import { checkJson, parseJson, readTextFile, replaceFile } from "../../lib/json.ts";
import { realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import { type Boundary, JsonObject } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { SERVER_FILES } from "./sources.ts";

export const FileScope = z.enum(["home", "project"]);
type FileScope = z.infer<typeof FileScope>;

const STRING = /"(?:[^"\\\n]|\\.)*"/g;

/** Two processes that each read and rewrote a file would lose one change. The store's write lock puts them in turn. */
export const underLock = <T>({ store }: Services, change: () => T): T => store.transaction(change);

export function openServerFile(scope: FileScope, { home, root }: Boundary) {
  // The person's own may be a link into their dotfiles. A repository's could lead anywhere.
  const path = scope === "home" ? realPath(join(home, SERVER_FILES.home)) : join(root, SERVER_FILES.project);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) throw new XagentError("invalid_request", `${path} is a link. Edit its target by hand.`);
  const text = readTextFile(path);
  const json = checkJson(parseJson(text, path), JsonObject, path);
  const isBare = !(SERVER_FILES.key in json) && Object.keys(json).length > 0;
  const servers = checkJson(isBare ? json : (json[SERVER_FILES.key] ?? {}), JsonObject, path);

  function save(changed: JsonObject) {
    if (text.replace(STRING, "").includes("/"))
      throw new XagentError("invalid_request", `${path} has comments, which this would lose. Edit it by hand.`);
    if (scope === "home") makePrivateFolder(home);
    const whole = isBare ? changed : { ...json, [SERVER_FILES.key]: changed };
    const mode = scope === "home" ? 0o600 : (stats?.mode ?? 0o644);
    replaceFile(path, `${JSON.stringify(whole, null, 2)}\n`, mode & 0o777);
  }
  return { path, servers, save };
}
