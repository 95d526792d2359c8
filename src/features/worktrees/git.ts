/** Runs git in one checkout: with none of the repository's programs, and in the sandbox wherever there is one. */

import { cutMiddle, shellWords } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { startProgram } from "../../runtime/program.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath, writableHere } from "../../sandbox/boundary/trusted-path.ts";
import { confinementOf } from "../../sandbox/command.ts";
import noPrograms from "../../sandbox/git/no-programs.sh" with { type: "text" };

const MAX_MINUTES = 10;
const NO_SUCH_PROGRAM = 127;

interface Options {
  /** Exit codes besides 0 that are answers. */
  allowed?: number[];
  input?: string;
  /** In place of the checkout's own. */
  index?: string;
}

export type Git = (args: string[], options?: Options) => Promise<{ code: number; output: string }>;

/** With `writes`, it may write the checkout, the repository's common folder and those folders. */
export function gitIn(checkout: string, services: Services, writes?: string[]): Git {
  const usual = boundaryAt(checkout, services);
  if (!usual.git || usual.root !== checkout) throw invalidRequest(`${checkout} is not a git checkout any more.`);
  const boundary = { ...usual, network: false, writable: writes ? [usual.git.commonDir, ...writes] : [] };
  const wanted = writes ? "workspace" : "read";
  const PATH = trustedPath(services, [checkout, ...writableHere(services)]);

  return async (args, { allowed = [], input = "", index } = {}) => {
    const words = ["env", ...(index ? [`GIT_INDEX_FILE=${index}`] : []), "git", ...args];
    const command = { text: `${noPrograms}\nexec ${shellWords(words)}`, cwd: checkout, boundary };
    const { refusal } = await confinementOf({ ...command, scope: wanted, grants: [] }, services);
    const program = { ...command, env: { PATH, GIT_OPTIONAL_LOCKS: "0" } };
    let [output, errors] = ["", ""];
    const { ended, stop } = await startProgram({ ...program, scope: refusal ? "unconfined" : wanted }, services, {
      onInput: (stdin) => stdin.end(input),
      onOutput: (text) => (output += text),
      onErrors: (text) => (errors += text),
    });
    const timer = setTimeout(stop, MAX_MINUTES * 60_000);
    const code = await ended.finally(() => clearTimeout(timer));
    if (code === 0 || allowed.includes(code)) return { code, output };
    if (code === NO_SUCH_PROGRAM) throw invalidRequest("git is not on the PATH. Install it, and try again.");
    throw invalidRequest(`git ${args[0]} failed in ${checkout}: ${cutMiddle(errors.trim(), 2_000) || `exit ${code}`}`);
  };
}

export const lineOf = async (git: Git, args: string[], options?: Options) => (await git(args, options)).output.trim();

/** For output that `-z` ends with NULs. */
export const fieldsOf = (output: string) => output.split("\0").slice(0, -1);

/** Undefined if there is no such commit. */
export const commitOf = async (git: Git, ref: string) =>
  (await lineOf(git, ["rev-parse", "--quiet", "--verify", `${ref}^{commit}`], { allowed: [1] })) || undefined;

/** Null when HEAD is detached. */
export const branchOf = async (git: Git) =>
  (await lineOf(git, ["symbolic-ref", "--quiet", "HEAD"], { allowed: [1] })).replace(/^refs\/heads\//, "") || null;
