import { rmSync } from "node:fs";
import { join } from "node:path";
import { tail } from "../../lib/text.ts";
import { pluginMeter } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";

const MAX_MINUTES = 5;

export const isGitUrl = (text: string) => /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/i.test(text);

/** `location` may end in `#branch` or `#tag`. Only the files are kept. */
export async function clone(location: string, folder: string, services: Services, closing: AbortSignal) {
  const PATH = trustedPath(services);
  const program = Bun.which("git", { PATH });
  if (!program) throw new Error("Adding a plugin from a URL needs git. Install it, or add a folder.");
  const [url = "", ref] = location.split(/#(.*)/s, 2);
  // A hooksPath in the person's own config may be relative, and would then lead into the plugin.
  const inert = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];
  const options = [
    "--quiet",
    "--depth=1",
    "--no-recurse-submodules",
    "--template=",
    ...(ref ? [`--branch=${ref}`] : []),
  ];
  closing.throwIfAborted();
  const git = Bun.spawn([program, ...inert, "clone", ...options, "--", url, folder], {
    env: { ...services.env, PATH, GIT_TERMINAL_PROMPT: "0" },
    // Away from the tty, so that ssh cannot ask for a passphrase across the screen.
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const deadline = AbortSignal.any([closing, AbortSignal.timeout(MAX_MINUTES * 60_000)]);
  // The whole group, since git leaves the connection to a helper that would outlive it.
  const stop = () => process.kill(-git.pid, "SIGKILL");
  deadline.addEventListener("abort", stop);
  const said = exitWarnings(git.stderr);
  const exitCode = await git.exited.finally(() => deadline.removeEventListener("abort", stop));
  closing.throwIfAborted();
  if (exitCode !== 0) {
    const why = deadline.aborted ? `it took over ${MAX_MINUTES} minutes` : await said;
    throw new Error(`git could not clone ${url}: ${why}\nCheck the URL, or clone it yourself and add the folder.`);
  }
  rmSync(join(folder, ".git"), { recursive: true, force: true });
  const measure = pluginMeter(folder);
  for (const path of new Bun.Glob("**").scanSync({ cwd: folder, dot: true, onlyFiles: false }))
    measure(join(folder, path));
}

/** git passes on whatever the server says, however much that is. */
async function exitWarnings(stderr: ReadableStream<Uint8Array<ArrayBuffer>>) {
  let said = "";
  for await (const text of stderr.pipeThrough(new TextDecoderStream())) said = tail(said + text, 600);
  return said.trim();
}
