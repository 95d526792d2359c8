import * as z from "zod";
import { countChanges } from "../../lib/diff.ts";
import { realFolder } from "../../lib/paths.ts";
import { shellWords } from "../../lib/text.ts";
import { FileChange } from "../../protocol/changes.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { type Command, confinementOf, startCommand } from "../../sandbox/command.ts";
import noPrograms from "../../sandbox/git/no-programs.sh" with { type: "text" };
import { findWorkspace, headOf } from "../../sandbox/git/workspace.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import script from "./diff.sh" with { type: "text" };

const MAX_CHARS = 8_000_000;
const MAX_SECONDS = 30;
const NO_SUCH_PROGRAM = 127;

export const methods = {
  "workspace.diff": defineMethod({
    description:
      "Gives a repository's uncommitted changes, staged or not, and its untracked files. git runs in the sandbox, read-only.",
    params: z.strictObject({ cwd: z.string().min(1) }),
    result: z.object({
      root: z.string(),
      files: z.array(FileChange),
      truncated: z.boolean().describe(`Patches stop after ${MAX_CHARS} characters in all.`),
    }),
    handle: ({ cwd }, { services, connection }) => gitChanges(cwd, services, connection.signal),
  }),

  "workspace.status": defineMethod({
    description: "Gives a folder's workspace, its branch, and the level of the sandbox. It runs no git.",
    params: z.strictObject({ cwd: z.string().min(1) }),
    result: z.object({
      root: z.string(),
      branch: z.string().nullable().describe("The start of the commit's id when detached. Null outside a repository."),
      sandbox: z.enum(["full", "reduced", "none"]),
    }),
    async handle({ cwd }, { services }) {
      const { root, git } = findWorkspace(realFolder(cwd));
      return { root, branch: headOf(git), sandbox: (await findSandbox(services.env)).level };
    },
  }),
};

const cannot = (why: string) => new XagentError("invalid_request", why);

/**
 * By default, what is uncommitted. `from` and `to` are object ids. git runs in the sandbox, read-only, since a
 * repository can make it run programs.
 */
export async function gitChanges(cwd: string, services: Services, closing: AbortSignal, { from = "", to = "" } = {}) {
  const boundary = boundaryAt(cwd, services);
  const { root } = boundary;
  if (!boundary.git) throw cannot(`${root} is not in a git repository, so there is nothing to compare it with.`);

  const text = [noPrograms, `from=${shellWords([from])} to=${shellWords([to])}`, script].join("\n");
  const command: Command = { text, scope: "read", grants: [], cwd: root, boundary };
  if ((await confinementOf(command, services)).refusal) {
    throw cannot(
      "A repository can make git run programs, so git runs only in the sandbox, and none is available here. `xagent doctor` says why.",
    );
  }
  const { output, truncated } = await runGit(command, services, closing);
  return services.redactor.redactDeep({ root, files: parseChanges(output), truncated });
}

async function runGit(command: Command, services: Services, closing: AbortSignal) {
  await using temp = makeTempFolder();
  let output = "";
  const git = await startCommand(command, services, {
    temp: temp.path,
    // Not a git that a command has installed.
    env: { PATH: services.env.PATH },
    onRepair() {},
    onOutput(text) {
      if (output.length > MAX_CHARS) git.stop();
      else output += text;
    },
  });
  const deadline = AbortSignal.any([closing, AbortSignal.timeout(MAX_SECONDS * 1000)]);
  deadline.addEventListener("abort", git.stop);
  const exitCode = await git.ended.finally(() => deadline.removeEventListener("abort", git.stop));

  const truncated = output.length > MAX_CHARS;
  if (exitCode === 0 || truncated) return { output, truncated };
  if (deadline.aborted)
    throw cannot(`git did not finish in ${MAX_SECONDS} s. Add large untracked folders to .gitignore.`);
  if (exitCode === NO_SUCH_PROGRAM) throw cannot("git is not on the PATH. Install it to see what has changed.");
  throw cannot(`git could not compare ${command.cwd}: ${output.slice(-1_000).trim()}`);
}

const RECORD = /:[^\0]* (?:R\d*\0(?<from>[^\0]*)|(?<letter>[A-Z])\d*)\0(?<path>[^\0]*)\0/gy;

/** In place of a patch. */
export const UNREADABLE = "It is hidden or cannot be read, so it was not compared.\n";

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** Reads `git diff --raw --patch -z`: a record with each file's exact name, then the patches in the same order. */
function parseChanges(output: string): FileChange[] {
  const records = [...output.matchAll(RECORD)];
  const patchesAt = records.reduce((length, [record]) => length + record.length, 1);
  const patches = output.slice(patchesAt).split(/(?<=\n)(?=diff --git )/);
  let next = 0;

  return records.map(({ groups: { from = null, letter = "R", path = "" } = {} }) => {
    if (letter === "X") return { path, status: "modified", from, added: 0, removed: 0, patch: UNREADABLE };
    // A file that became a link, or the reverse, is printed as a removal and an addition.
    const own = patches.slice(next, next + (letter === "T" ? 2 : 1));
    next += own.length;
    const hunks = own.map((patch) => /\n@@ .*/s.exec(patch)?.[0] ?? "").join("");
    const status = STATUSES[letter] ?? "modified";
    // git says the same of a text file that is too large to compare.
    const patch = own.join("").replace(/^Binary files .* differ$/gm, "Binary files, or files over 5 MB, differ");
    return { path, status, from, ...countChanges(hunks), patch: patch || null };
  });
}
