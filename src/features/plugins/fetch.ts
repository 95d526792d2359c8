/** Brings a plugin's files into the home, beside where they will go. Nothing in them is run. */
import { chmodSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { isFolder, isWithin } from "../../lib/paths.ts";
import { tail } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { MethodContext } from "../../runtime/method.ts";
import { pluginSizeCheck, pluginsFolder, readManifest } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import type { PluginOrigin } from "./records.ts";

/** The draft is deleted when it is disposed of, with whatever has not been moved out of it. */
export async function fetchPlugin({ source, location }: PluginOrigin, { services, connection }: MethodContext) {
  const draft = mkdtempSync(join(makePrivateFolder(pluginsFolder(services.home)), ".draft-"));
  const discard = () => rmSync(draft, { recursive: true, force: true });
  // A package with no name goes by its folder's.
  const name = /([^/:#]+?)(?:\.git)?\/*(?:#.*)?$/.exec(location)?.[1]?.replace(/^\.+/, "") || "plugin";
  const folder = join(draft, "new", name);
  try {
    if (source === "git") await clone(location, folder, services, connection.signal);
    else await copy(location, folder, connection.signal);
    return { folder, backup: join(draft, "old"), manifest: manifestOf(folder), [Symbol.dispose]: discard };
  } catch (error) {
    discard();
    throw invalidRequest(messageOf(error).replaceAll(folder, () => location));
  }
}

function manifestOf(folder: string) {
  const claude = (file: string) => existsSync(join(folder, ".claude-plugin", file));
  if (claude("marketplace.json") && !claude("plugin.json"))
    throw new Error(`${folder} is a marketplace of plugins. Add the folder of one of them, from a clone of it.`);
  return readManifest({ folder });
}

async function copy(from: string, to: string, signal: AbortSignal) {
  if (!isFolder(from)) throw new Error(`${from} is not a folder. Give a plugin's folder, or a git URL.`);
  if (isWithin(to, from)) throw new Error(`${from} holds xagent's home. Give the plugin's own folder.`);
  manifestOf(from);
  const measure = pluginSizeCheck(from);
  const folders: string[] = [];
  function filter(path: string, copied: string) {
    signal.throwIfAborted();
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

const MAX_MINUTES = 5;

export const isGitUrl = (text: string) => /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/i.test(text);

/** `location` may end in `#branch` or `#tag`. Only the files are kept. */
async function clone(location: string, folder: string, services: Services, signal: AbortSignal) {
  const PATH = trustedPath(services);
  const program = Bun.which("git", { PATH });
  if (!program) throw new Error("Adding a plugin from a URL needs git. Install it, or add a folder.");
  const [url = "", ref] = location.split(/#(.*)/s, 2);
  // A hooksPath in the person's own config may be relative, and would then lead into the plugin.
  const noHooks = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];
  const options = ["--quiet", "--depth=1", "--no-recurse-submodules", "--template="];
  if (ref) options.push(`--branch=${ref}`);
  signal.throwIfAborted();
  const git = Bun.spawn([program, ...noHooks, "clone", ...options, "--", url, folder], {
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
  rmSync(join(folder, ".git"), { recursive: true, force: true });
  const measure = pluginSizeCheck(folder);
  for (const path of new Bun.Glob("**").scanSync({ cwd: folder, dot: true, onlyFiles: false }))
    measure(join(folder, path));
}

/** git passes on whatever the server says, however much that is. */
async function readTail(stderr: ReadableStream<Uint8Array<ArrayBuffer>>) {
  let output = "";
  for await (const text of stderr.pipeThrough(new TextDecoderStream())) output = tail(output + text, 600);
  return output.trim();
}
