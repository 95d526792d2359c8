/**
 * pnpm records its store in node_modules, and refuses to change packages that came from another. So the record names
 * the sandbox's store while a command uses pnpm, and the person's at all other times.
 */

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { takeSnapshot } from "../../lib/files/read.ts";
import { writeFiles } from "../../lib/files/write.ts";
import type { Env } from "../../lib/home.ts";
import { entriesIn } from "../../lib/paths.ts";
import { expandPath, IS_MAC, settingIn, type ToolFolder, variableIn } from "./toolchain.ts";

export const PNPM_STORE: ToolFolder = {
  variable: "pnpm_config_store_dir",
  usual: (env) => pnpmStoreSetting(env) ?? `${pnpmHome(env)}/store`,
  own: "pnpm-store",
  downloads: { link: ["v*/files/**", "v*/index/**"], copy: ["v*/index.db"] },
};

export const pnpmHome = (env: Env) => env.PNPM_HOME || (IS_MAC && !env.XDG_DATA_HOME ? "~/Library/pnpm" : "$DATA/pnpm");

/** Where the person or `project` has told pnpm to keep its store. From version 11 it reads only the YAML files. */
function pnpmStoreSetting(env: Env, project?: string, readsNpmrc = true): string | undefined {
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

const RECORD = "node_modules/.modules.yaml";
/** It is YAML or JSON, by pnpm's version. */
const STORE_LINE = /^( *"?storeDir"?: )(.+?)(,?)$/m;
const MAX_DEPTH = 3;

/** By record, the store that it named before. */
const formerStores = new Map<string, string>();

function projectsIn(folder: string, depth = 0): string[] {
  const inside = entriesIn(folder).filter((entry) => entry.isDirectory() && !entry.name.startsWith("."));
  return inside.flatMap(({ name }) => {
    if (name === "node_modules") return existsSync(join(folder, RECORD)) ? [folder] : [];
    return depth < MAX_DEPTH ? projectsIn(join(folder, name), depth + 1) : [];
  });
}

const deviceOf = (path: string): number => (existsSync(path) ? statSync(path).dev : deviceOf(dirname(path)));

/** The store that the person's pnpm would pick. It must be on the project's own disk. */
function userStore(project: string, version: string, env: Env): string {
  const configured = pnpmStoreSetting(env, project, Number(version.slice(1)) < 11);
  if (configured) return resolve(project, expandPath(configured, env), version);
  const [home, device] = [expandPath(pnpmHome(env), env), deviceOf(project)];
  if (deviceOf(home) === device) return join(home, "store", version);
  let top = project;
  while (top !== "/" && deviceOf(dirname(top)) === device) top = dirname(top);
  return join(top, ".pnpm-store", version);
}

function changeStores(tops: string[], change: (store: string, project: string) => string) {
  for (const project of new Set(tops.flatMap((top) => projectsIn(top)))) {
    try {
      const target = takeSnapshot(join(project, RECORD));
      const text = target.bytes?.toString() ?? "";
      const store = Bun.YAML.parse(STORE_LINE.exec(text)?.[2] ?? "");
      const next = typeof store === "string" ? change(store, project) : store;
      if (next === store) continue;
      const changed = text.replace(STORE_LINE, (_, key, __, comma) => key + JSON.stringify(next) + comma);
      writeFiles([{ target, bytes: Buffer.from(changed) }]);
    } catch {
      // pnpm's own error then says what to do.
    }
  }
}

function useSandboxStore(tops: string[], own: string) {
  changeStores(tops, (store, project) => {
    if (dirname(store) !== own) formerStores.set(project, store);
    return join(own, basename(store));
  });
}

function useUserStore(tops: string[], own: string, env: Env) {
  changeStores(tops, (store, project) => {
    if (dirname(store) !== own) return store;
    const former = formerStores.get(project);
    return former && basename(former) === basename(store) ? former : userStore(project, basename(store), env);
  });
}

const CHANGES_PACKAGES = /\s(add|i|install|remove|rm|un|uninstall|up|update|upgrade|dedupe|link|prune|rebuild)\b/;
const START_MS = 10_000;
/** By store, how many running commands need it. */
const commandsByStore = new Map<string, Set<object>>();

/** Returns the function that switches back. `usesPnpm` is false for a script that only may use it. */
export function switchStore(tops: string[], own: string, env: Env, text: string, usesPnpm: boolean): () => void {
  const running = commandsByStore.getOrInsert(own, new Set());
  const mayUse = () => usesPnpm || existsSync(own);
  const switchBack = () => {
    clearTimeout(timer);
    running.delete(switchBack);
    if (running.size === 0 && mayUse()) useUserStore(tops, own, env);
  };
  // A dev server needs the store only as it starts, and the person may want to add a package while it runs.
  const timer = CHANGES_PACKAGES.test(text) ? undefined : setTimeout(switchBack, START_MS).unref();
  running.add(switchBack);
  if (mayUse()) useSandboxStore(tops, own);
  return switchBack;
}
