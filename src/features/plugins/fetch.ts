/** Brings a plugin's files into the home, beside where they will go. Nothing in them is run. */
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder, writeAtomically } from "../../lib/home.ts";
import { entryAt, isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { nearest, tail } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { MethodContext } from "../../runtime/method.ts";
import {
  CLAUDE_MANIFEST,
  claudeManifest,
  pluginSizeCheck,
  pluginsFolder,
  readManifest,
} from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import { isMarketplace, placeOf, readMarketplace } from "./marketplace.ts";
import type { PluginOrigin } from "./records.ts";

/** The draft is deleted when it is disposed of, with whatever has not been moved out of it. */
export async function fetchPlugin(origin: PluginOrigin, context: MethodContext) {
  const { source, location, plugin } = origin;
  using cleanUp = new DisposableStack();
  const draft = cleanUp.use(makeDraft(context.services));
  // A package with no name goes by its folder's.
  const name = /([^/:#]+?)(?:\.git)?\/*(?:#.*)?$/.exec(location)?.[1]?.replace(/^\.+/, "") || "plugin";
  const folder = join(draft.path, "new", name);
  try {
    if (plugin !== undefined) await copyFromMarketplace(origin, plugin, folder, context);
    else if (source === "git") await clone(location, folder, context);
    else {
      if (!isFolder(location)) throw new Error(`${location} is not a folder. Give a plugin's folder, or a git URL.`);
      manifestOf(location);
      await copy(location, folder, context.connection.signal);
    }
    const fetched = { folder, backup: join(draft.path, "old"), manifest: manifestOf(folder) };
    return Object.assign(cleanUp.move(), fetched);
  } catch (error) {
    throw invalidRequest(messageOf(error).replaceAll(folder, () => location));
  }
}

function makeDraft({ home }: Services) {
  const path = mkdtempSync(join(makePrivateFolder(pluginsFolder(home)), ".draft-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

function manifestOf(folder: string) {
  if (isMarketplace(folder) && !existsSync(join(folder, CLAUDE_MANIFEST)))
    throw new Error(`${folder} is a marketplace. To see its plugins: xagent plugins marketplace ${folder}`);
  return readManifest({ folder });
}

/** A clone is deleted when the result is disposed of. */
export async function fetchMarketplace({ source, location }: PluginOrigin, context: MethodContext) {
  using cleanUp = new DisposableStack();
  const folder = source === "git" ? join(cleanUp.use(makeDraft(context.services)).path, "clone") : location;
  try {
    if (source === "git") await clone(location, folder, context);
    const marketplace = readMarketplace(folder);
    return Object.assign(cleanUp.move(), { ...marketplace, folder: realPath(folder) });
  } catch (error) {
    throw invalidRequest(messageOf(error).replaceAll(folder, () => location));
  }
}

async function copyFromMarketplace(origin: PluginOrigin, name: string, to: string, context: MethodContext) {
  using marketplace = await fetchMarketplace(origin, context);
  const { entries } = marketplace;
  const entry = entries.find((entry) => entry.name.toLowerCase() === name.toLowerCase());
  if (!entry) {
    const near = nearest(
      name,
      entries.map(({ name }) => name),
    );
    const advice = near ? `Did you mean ${near}?` : `To see its plugins: xagent plugins marketplace ${origin.location}`;
    throw new Error(`${marketplace.name} has no plugin "${name}". ${advice}`);
  }
  const { url, sha, path } = placeOf(entry);
  // Otherwise a stranger could have one of the person's own repositories copied, such as their password store.
  if (url && isLocal(url) && origin.source === "git" && !isLocal(origin.location))
    throw new Error(
      `${name} should come from ${url}, which is on this machine. Only a local marketplace may name that.`,
    );
  using draft = makeDraft(context.services);
  const top = url ? join(realPath(draft.path), "clone") : marketplace.folder;
  if (url) await clone(url, top, context, sha);
  const from = realPath(join(top, path));
  if (!isWithin(from, top) || !isFolder(from))
    throw new Error(`${name} should be in ${path}, which is no folder of ${url ?? marketplace.name}.`);
  await copy(from, to, context.connection.signal, top);

  // The copy's manifest takes in the entry, so it needs the marketplace no more.
  const file = join(to, CLAUDE_MANIFEST);
  // Through a link, a file such as ~/.claude.json would be copied into the plugin.
  if (!isWithin(realPath(file), realPath(to)))
    throw new Error(`The manifest of ${name} is a link that leaves the plugin. Tell the marketplace's owner.`);
  const manifest = JSON.stringify(claudeManifest({ folder: to, entry }), null, 2);
  // Either may be a link, which must not be written through.
  for (const at of [dirname(file), file]) if (entryAt(at)?.isSymbolicLink()) rmSync(at);
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, `${manifest}\n`, 0o644);
}

const isLocal = (url: string) => /^file:/i.test(url);

/** Plugins of a marketplace share files through links. One that leads elsewhere in `marketplace` is copied as its target. */
async function copy(from: string, to: string, signal: AbortSignal, marketplace = from) {
  if (isWithin(to, from)) throw new Error(`${from} holds xagent's home. Give the plugin's own folder.`);
  const measure = pluginSizeCheck(from);
  const folders: string[] = [];
  const shared: [target: string, link: string][] = [];
  function filter(path: string, copied: string) {
    signal.throwIfAborted();
    if (basename(path) === ".git") return false;
    const stats = measure(path);
    if (stats.isDirectory()) folders.push(copied);
    const target = stats.isSymbolicLink() && realPath(path);
    if (
      target &&
      isWithin(target, marketplace) &&
      !isWithin(target, from) &&
      !isWithin(from, target) &&
      existsSync(target)
    ) {
      shared.push([target, copied]);
      return false;
    }
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  }
  try {
    await cp(from, to, { recursive: true, verbatimSymlinks: true, filter });
    // Only one step, so that links that lead in a circle end.
    for (const [target, link] of shared.slice())
      await cp(target, link, { recursive: true, verbatimSymlinks: true, filter });
  } finally {
    // The copy of a read-only folder, whole or not, could be neither moved into place nor removed.
    for (const folder of folders.filter(isFolder)) chmodSync(folder, 0o755);
  }
}

const MAX_MINUTES = 5;

/** `location` may end in `#branch` or `#tag`. With `sha`, that commit is taken. Only the files are kept. */
async function clone(location: string, folder: string, context: MethodContext, sha?: string) {
  const [url = "", ref] = location.split(/#(.*)/s, 2);
  const options = ["--quiet", "--depth=1", "--no-recurse-submodules"];
  const git = (...args: string[]) => runGit(args, url, context);
  if (sha) {
    await git("init", "--quiet", "--template=", "--", folder);
    await git("-C", folder, "fetch", ...options, "--", url, sha);
    await git("-C", folder, "checkout", "--quiet", "FETCH_HEAD");
  } else await git("clone", ...options, "--template=", ...(ref ? [`--branch=${ref}`] : []), "--", url, folder);
  rmSync(join(folder, ".git"), { recursive: true, force: true });
  const measure = pluginSizeCheck(folder);
  for (const path of new Bun.Glob("**").scanSync({ cwd: folder, dot: true, onlyFiles: false }))
    measure(join(folder, path));
}

async function runGit(args: string[], url: string, { services, connection: { signal } }: MethodContext) {
  const PATH = trustedPath(services);
  const program = Bun.which("git", { PATH });
  if (!program) throw new Error("Adding a plugin from a URL needs git. Install it, or add a folder.");
  // A hooksPath in the person's own config may be relative, and would then lead into the plugin.
  const noHooks = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];
  signal.throwIfAborted();
  const git = Bun.spawn([program, ...noHooks, ...args], {
    env: { ...services.env, PATH, GIT_TERMINAL_PROMPT: "0" },
    // Away from the tty, so that ssh cannot ask for a passphrase across the screen.
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(MAX_MINUTES * 60_000)]);
  // The whole group, since git leaves the connection to a helper that would outlive it.
  const stop = () => process.kill(-git.pid, "SIGKILL");
  deadline.addEventListener("abort", stop);
  const output = readTail(git.stderr);
  const exitCode = await git.exited.finally(() => deadline.removeEventListener("abort", stop));
  signal.throwIfAborted();
  if (exitCode !== 0) {
    const why = deadline.aborted ? `it took over ${MAX_MINUTES} minutes` : await output;
    throw new Error(`git could not clone ${url}: ${why}\nCheck the URL, or clone it yourself and add the folder.`);
  }
}

/** git passes on whatever the server says, however much that is. */
async function readTail(stderr: ReadableStream<Uint8Array<ArrayBuffer>>) {
  let output = "";
  for await (const text of stderr.pipeThrough(new TextDecoderStream())) output = tail(output + text, 600);
  return output.trim();
}
