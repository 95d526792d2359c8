/**
 * What xagent can know about a development tool, and helpers that read the person's settings for one. `table.ts` lists
 * the tools.
 */

import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { expandTilde } from "../../lib/paths.ts";

/** Globs from one of the person's folders. `**` matches every file below. */
export interface SharedFiles {
  /** What the tool never writes in place. */
  link?: string[];
  /** What the tool writes in place. A copy is renewed when the original is newer. */
  copy?: string[];
  /** Picks out what `link` matches but must be copied. */
  isRewritten?(path: string): boolean;
}

/** A folder that a tool writes. Commands get one of their own, in the workspace's cache. */
export interface ToolFolder {
  /** The variable that moves it, or a function that gives the variables. */
  variable: string | ((folder: string, env: Env) => Env);
  /** Where the person's is, if the variable is unset. It may start with `~`, `$CACHE`, `$DATA` or `$OS_CACHE`. */
  usual: string | ((env: Env) => string);
  /** Its path in the cache. */
  own: string;
  /** Whether a command must use the person's, although it can only read it. */
  stays?(original: string, context: { env: Env; projects: string[]; text: string }): boolean;
  /** Folders in it that go on the PATH. */
  bin?: string[];
  /** Paths in it from which the tool loads code or settings. A change there can decide a check. */
  loads?: string[];
  /**
   * Once this path in it exists, a read-only command uses the folder, and until then the person's. Otherwise it gets an
   * empty one.
   */
  filled?: string;
  /** Shared before every command: settings, toolchains and browsers. */
  always?: SharedFiles;
  /** Shared before a command that uses the tool, since there can be many. */
  downloads?: SharedFiles;
  /** More to put in it before every command, by path. What is there already stays, unless it says `replaces`. */
  files?(original: string, context: { env: Env; projects: string[]; own: string }): Record<string, NewFile>;
}

export type NewFile = { linkTo: string } | { bytes: string | Uint8Array; mode?: number; replaces?: boolean };

interface ToolchainContext {
  env: Env;
  /** Those that move the folders. */
  variables: Env;
  temp: string;
  /** Whether the command can write in /tmp. */
  hasTmp: boolean;
  /** Whether it can reach sockets of the person's. */
  hasSockets: boolean;
  /** Whether it seems to use this tool. */
  isUsed: boolean;
}

export interface Toolchain {
  /** These two show whether a command uses the tool: see `isUsedBy`. */
  programs?: string[];
  manifests?: string[];
  /** Whether it needs its downloads only to install, and not to run a script. */
  installsApart?: boolean;
  folders?: ToolFolder[];
  env?(context: ToolchainContext): Env;
  /** Writes that the tool tries in ordinary use and does well without. Their refusal is not worth a note. */
  harmless?: RegExp[];
  /** Matches the start of a refused path, if the tool needs all of that folder opened to go on. */
  grant?: RegExp;
}

/** Downloaded programs, each in a folder that is not written again. */
export const programsIn = (variable: string, usual: string, own: string, link: string[]): ToolFolder => ({
  variable,
  usual,
  own,
  filled: ".",
  always: { link },
});

export const IS_MAC = process.platform === "darwin";

export function expandPath(path: string, env: Env): string {
  const cache = env.XDG_CACHE_HOME || "~/.cache";
  const bases: Env = {
    CACHE: cache,
    OS_CACHE: IS_MAC ? "~/Library/Caches" : cache,
    DATA: env.XDG_DATA_HOME || "~/.local/share",
    CONFIG: env.XDG_CONFIG_HOME || "~/.config",
  };
  const expand = (whole: string, name: string) => (name === "user.home" ? "~" : (bases[name] ?? env[name] ?? whole));
  return expandTilde(path.replace(/\$\{?([\w.]+)\}?/g, expand));
}

/** The value of a top-level `key = value` or `key: value` line. */
export function settingIn(file: string, key: string, env: Env): string | undefined {
  const line = new RegExp(`^${key}[ \\t]*[=:][ \\t]*["']?(.+?)["']?[ \\t]*$`, "m");
  return line.exec(textOrEmpty(expandPath(file, env)))?.[1];
}

/** npm and pnpm read their variables in either case. */
export const variableIn = (env: Env, name: string) => env[name] || env[name.toUpperCase()];

/** Adds to the options that the person has in a variable. The last one wins. */
export const withOptions = (env: Env, name: string, options: string): Env => ({
  [name]: env[name] ? `${env[name]} ${options}` : options,
});

export const findProgram = (name: string, env: Env) => Bun.which(name, { PATH: env.PATH ?? "" }) ?? undefined;
