import { messageOf } from "../../lib/errors.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import { findBash, MINIMAL_PATH } from "../../sandbox/platform/sandbox.ts";
import { ripgrepPath } from "../files/index.ts";
import type { Check } from "./check.ts";

/** It runs in `/`, away from any repository's configuration. */
function versionOf(program: string, PATH = MINIMAL_PATH): string {
  const { success, stdout, stderr } = Bun.spawnSync([program, "--version"], {
    cwd: "/",
    env: { PATH },
    timeout: 10_000,
  });
  if (!success) throw new Error(stderr.toString().trim() || `${program} did not succeed`);
  return stdout.toString().split("\n", 1).join("");
}

export const checkRipgrep: Check = ({ home }) => {
  const path = ripgrepPath(home);
  try {
    return { status: "ok", summary: `${versionOf(path)}, built in.` };
  } catch (error) {
    throw new Error(
      `The built-in ripgrep does not run (${messageOf(error)}). Set XAGENT_HOME to a folder where programs may run.`,
    );
  }
};

export const checkGit: Check = (services) => {
  const PATH = trustedPath(services);
  const git = Bun.which("git", { PATH });
  if (git) return { status: "ok", summary: `${versionOf(git, PATH)}.` };
  return {
    status: "warning",
    summary: "git is not on the PATH, outside the workspace. Install it, so that the agent can see history and commit.",
  };
};

export const checkShell: Check = () => {
  const bash = findBash();
  return { status: "ok", summary: `${versionOf(bash)}, at ${bash}.` };
};
