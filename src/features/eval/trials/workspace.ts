import { cp } from "node:fs/promises";
import { basename } from "node:path";
import { isFolder, isWithin, realPath } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { trustedPath, writableHere } from "../../../sandbox/boundary/trusted-path.ts";
import { findWorkspace } from "../../../sandbox/git/workspace.ts";
import type { Bench } from "./lab.ts";
import { runScript } from "./script.ts";
import type { Task } from "./task.ts";
import { isLitter } from "./tree.ts";

/** With no configuration to read, nothing in the files can make git run a program. */
const COMMIT = `
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main --template= && git config user.name Developer && git config user.email developer@example.invalid &&
git add -A && git -c maintenance.auto=false commit -q --allow-empty -m Start`;

/** Makes the bench's workspace a repository with the task's files as its one commit. Gives what went wrong, if anything. */
export async function layOut(bench: Bench, task: Task): Promise<string | undefined> {
  const { workspace, services } = bench;
  const filter = (path: string) => !isLitter(basename(path));
  if (task.files) await cp(task.files, workspace, { recursive: true, verbatimSymlinks: true, filter });

  // The sandbox lets no command write a repository's config.
  const env = { PATH: trustedPath(services, [workspace, ...writableHere(services)]) };
  const git = Bun.spawn(["/bin/sh", "-c", COMMIT], {
    cwd: workspace,
    env,
    detached: true,
    stdout: "ignore",
    stderr: "pipe",
  });
  const [exitCode, complaint] = await Promise.all([git.exited, git.stderr.text()]);
  if (exitCode !== 0)
    throw new XagentError(
      "invalid_config",
      `git could not commit the files of ${task.name} (it takes git 2.28 or later): ${complaint.trim()}`,
    );

  if (task.setup) {
    const { setup: text, network, setupSeconds: seconds } = task;
    const { succeeded, output } = await runScript(bench, {
      text,
      variables: { XAGENT_TASK: task.folder },
      network,
      seconds,
    });
    if (!succeeded) return `The set-up command failed. ${output}`.trim();
  }
  // A link among the files, or a removed .git, could otherwise hand the run a folder of the person's to write in.
  const cwd = realPath(task.cwd, workspace);
  const staysInside = isFolder(cwd) && isWithin(findWorkspace(cwd).root, workspace);
  return staysInside ? undefined : `The working folder, ${task.cwd}, is not a folder in the task's own repository.`;
}
