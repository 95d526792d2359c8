/** Reads where the person's own settings put a tool's folders. */

import { dirname, join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { expandTilde, realPath } from "../../lib/paths.ts";

export const IS_MAC = process.platform === "darwin";

export function expandPath(path: string, env: Env): string {
  const cache = env.XDG_CACHE_HOME || "~/.cache";
  const bases: Env = {
    CACHE: cache,
    OS_CACHE: IS_MAC ? "~/Library/Caches" : cache,
    DATA: env.XDG_DATA_HOME || "~/.local/share",
    CONFIG: env.XDG_CONFIG_HOME || "~/.config",
  };
  const expanded = path.replace(/\$\{?([\w.]+)\}?/g, (whole, name) => {
    return name === "user.home" ? "~" : (bases[name] ?? env[name] ?? whole);
  });
  return expandTilde(expanded);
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

export function npmPrefix(env: Env): string {
  const configured = settingIn(variableIn(env, "npm_config_userconfig") ?? "~/.npmrc", "prefix", env);
  const node = realPath(findProgram("node", env) ?? "/usr/bin/node");
  return variableIn(env, "npm_config_prefix") ?? configured ?? dirname(dirname(node));
}

export function goSetting(name: string, env: Env): string | undefined {
  const file = env.GOENV || (IS_MAC ? "~/Library/Application Support/go/env" : "$CONFIG/go/env");
  return (env[name] || settingIn(file, name, env))?.split(":")[0];
}

export function mavenRepository(env: Env): string {
  const settings = textOrEmpty(expandTilde("~/.m2/settings.xml")).replace(/<!--.*?-->/gs, "");
  return (
    /-Dmaven\.repo\.local=(\S+)/.exec(env.MAVEN_OPTS ?? "")?.[1] ??
    /<localRepository>\s*(.+?)\s*</.exec(settings)?.[1] ??
    "~/.m2/repository"
  );
}

export const pnpmHome = (env: Env) => env.PNPM_HOME || (IS_MAC && !env.XDG_DATA_HOME ? "~/Library/pnpm" : "$DATA/pnpm");

/** Where the person or `project` has told pnpm to keep its store. From version 11 it reads only the YAML files. */
export function pnpmStoreSetting(env: Env, project?: string, readsNpmrc = true): string | undefined {
  const config = IS_MAC && !env.XDG_CONFIG_HOME ? "~/Library/Preferences/pnpm" : "$CONFIG/pnpm";
  const inProject = (file: string, key: string) => project && settingIn(join(project, file), key, env);
  const older = () =>
    variableIn(env, "npm_config_store_dir") ??
    inProject(".npmrc", "store-dir") ??
    settingIn("~/.npmrc", "store-dir", env) ??
    settingIn(`${config}/rc`, "store-dir", env);
  return (
    variableIn(env, "pnpm_config_store_dir") ??
    inProject("pnpm-workspace.yaml", "storeDir") ??
    (readsNpmrc ? older() : undefined) ??
    settingIn(`${config}/config.yaml`, "storeDir", env)
  );
}

/** Of Yarn 1, which gives root another home. */
export function yarnCache(env: Env): string {
  if (IS_MAC) return "$OS_CACHE/Yarn";
  return process.getuid?.() === 0 && !env.XDG_CACHE_HOME ? "/usr/local/share/.cache/yarn" : "$CACHE/yarn";
}
