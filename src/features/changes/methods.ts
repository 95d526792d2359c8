import * as z from "zod";
import { FileChange } from "../../protocol/changes.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { type Command, confinementOf, startCommand } from "../../sandbox/command.ts";
import noPrograms from "../../sandbox/git/no-programs.sh" with { type: "text" };
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { parseChanges } from "./parse.ts";
import script from "./uncommitted.sh" with { type: "text" };

const MAX_CHARS = 8_000_000;
const MAX_SECONDS = 30;
const NO_SUCH_PROGRAM = 127;

const cannot = (why: string) => new XagentError("invalid_request", why);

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
    async handle({ cwd }, { services, connection }) {
      const boundary = boundaryAt(cwd, services);
      const { root } = boundary;
      if (!boundary.git) throw cannot(`${root} is not in a git repository, so there is nothing to compare it with.`);

      const command: Command = { text: `${noPrograms}\n${script}`, scope: "read", grants: [], cwd: root, boundary };
      if ((await confinementOf(command, services)).refusal) {
        throw cannot(
          "A repository can make git run programs, so git runs only in the sandbox, and none is available here. `xagent doctor` says why.",
        );
      }
      const { output, truncated } = await runGit(command, services, connection.signal);
      return services.redactor.redactDeep({ root, files: parseChanges(output), truncated });
    },
  }),
};
