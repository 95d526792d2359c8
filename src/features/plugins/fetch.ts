/** Brings a plugin's files into the home, beside where they will go. Nothing in them is run. */
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder, pluginsFolder } from "../../lib/home.ts";
import { isFolder, isWithin } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { MethodContext } from "../../runtime/method.ts";
import { pluginMeter, readManifest } from "../../runtime/plugins.ts";
import { clone } from "./clone.ts";
import type { Origin } from "./origin.ts";

/** The draft is deleted when it is disposed of, with whatever has not been moved out of it. */
export async function fetchPlugin({ source, location }: Origin, { services, connection }: MethodContext) {
  const draft = mkdtempSync(join(makePrivateFolder(pluginsFolder(services.home)), ".draft-"));
  const discard = () => rmSync(draft, { recursive: true, force: true });
  // A package with no name goes by its folder's.
  const folder = join(
    draft,
    "new",
    /([^/:#]+?)(?:\.git)?\/*(?:#.*)?$/.exec(location)?.[1]?.replace(/^\.+/, "") || "plugin",
  );
  try {
    if (source === "git") await clone(location, folder, services, connection.signal);
    else await copy(location, folder, connection.signal);
    return { folder, aside: join(draft, "old"), manifest: manifestOf(folder), [Symbol.dispose]: discard };
  } catch (error) {
    discard();
    throw new XagentError(
      "invalid_request",
      messageOf(error).replaceAll(folder, () => location),
    );
  }
}

function manifestOf(folder: string) {
  const claude = (file: string) => existsSync(join(folder, ".claude-plugin", file));
  if (claude("marketplace.json") && !claude("plugin.json"))
    throw new Error(`${folder} is a marketplace of plugins. Add the folder of one of them, from a clone of it.`);
  return readManifest(folder);
}

async function copy(from: string, to: string, closing: AbortSignal) {
  if (!isFolder(from)) throw new Error(`${from} is not a folder. Give a plugin's folder, or a git URL.`);
  if (isWithin(to, from)) throw new Error(`${from} holds xagent's home. Give the plugin's own folder.`);
  manifestOf(from);
  const measure = pluginMeter(from);
  const folders: string[] = [];
  function filter(path: string, copied: string) {
    closing.throwIfAborted();
    if (basename(path) === ".git") return false;
    const stats = measure(path);
    if (stats.isDirectory()) folders.push(copied);
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  }
  try {
    await cp(from, to, { recursive: true, verbatimSymlinks: true, filter });
  } finally {
    // The copy of a read-only folder, whole or not, could be neither moved into place nor removed.
    for (const folder of folders.filter(isFolder)) chmodSync(folder, 0o755);
  }
}
