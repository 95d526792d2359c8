import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { XagentError } from "../protocol/errors.ts";
import { messageOf } from "./errors.ts";
import { realPath } from "./paths.ts";

export type Env = Record<string, string | undefined>;

export interface Home {
  dir: string;
  stateDir: string;
  /** Where accounts.json and secrets.json are: the state folder, unless `--account-state` names another. */
  accountDir: string;
}

export function locateHome(env: Env, accountState?: string): Home {
  const dir = realPath(env.XAGENT_HOME || join(homedir(), ".xagent"));
  const stateDir = realPath(join(dir, "state"));
  return { dir, stateDir, accountDir: accountState ? realPath(accountState) : stateDir };
}

export const pluginsFolder = (home: Home) => join(home.dir, "plugins");

export const variantsFolder = (homeDir: string) => join(homeDir, "variants");

export function makePrivateFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  } catch (error) {
    throw new XagentError(
      "storage",
      `Cannot create ${path} (${messageOf(error)}). Set XAGENT_HOME to a folder that you can write to.`,
    );
  }
}
