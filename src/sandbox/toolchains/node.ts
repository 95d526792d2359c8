/** The package managers and build tools of JavaScript. */
import { dirname, join, relative } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";
import { PNPM_STORE, pnpmHome } from "./pnpm.ts";
import { matches } from "./share.ts";
import {
  expandPath,
  findProgram,
  IS_MAC,
  type NewFile,
  programsIn,
  settingIn,
  type Toolchain,
  variableIn,
} from "./toolchain.ts";

export const NODE_TOOLCHAINS = {
  npm: {
    programs: ["npm", "npx"],
    manifests: ["package-lock.json"],
    installsApart: true,
    folders: [
      {
        variable: "npm_config_cache",
        usual: "~/.npm",
        own: "npm",
        downloads: { link: ["_cacache/content-v2/**"], copy: ["_cacache/index-v5/**"] },
      },
      {
        // nvm refuses to work unless the prefix is spelled as if it lay in nvm's folder.
        variable: (folder, { NVM_DIR }) => ({
          npm_config_prefix: NVM_DIR ? `${NVM_DIR}/${relative(NVM_DIR, folder)}` : folder,
        }),
        usual: npmPrefix,
        own: "npm-global",
        bin: ["bin"],
        filled: ".",
        always: { link: ["etc/npmrc"] },
        // `corepack enable` writes beside the corepack that it finds on the PATH.
        files(_, { env }) {
          const linkTo = findProgram("corepack", env);
          return { ...(linkTo && { "bin/corepack": { linkTo } }) };
        },
      },
    ],
    // It would tell of an update once in every workspace.
    env: () => ({ npm_config_update_notifier: "false" }),
  },

  pnpm: {
    programs: ["pnpm", "pnpx", "pn", "pnx"],
    manifests: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
    installsApart: true,
    folders: [
      PNPM_STORE,
      { variable: "PNPM_HOME", usual: pnpmHome, own: "pnpm", bin: ["bin", "."], filled: "." },
      {
        variable: "pnpm_config_cache_dir",
        usual: "$OS_CACHE/pnpm",
        own: "xdg/pnpm",
        downloads: { link: ["metadata*/**", "v*/metadata*/**"], copy: ["lockfile-verified.jsonl"] },
      },
      { variable: "pnpm_config_state_dir", usual: "~/.local/state/pnpm", own: "pnpm-state" },
    ],
    env: ({ variables, isUsed }) => ({
      // The store holds symlinks to the person's files, which must not be linked into node_modules.
      pnpm_config_package_import_method: "clone-or-copy",
      // Up to version 10 pnpm reads only npm's variables, and npm warns of those that it does not know.
      ...(isUsed && {
        npm_config_store_dir: variables.pnpm_config_store_dir,
        npm_config_package_import_method: "clone-or-copy",
      }),
    }),
    harmless: [/\/_tmp_\d+_[0-9a-f]+$/, /\/pnpm\/pnpm-state\.json/],
  },

  Yarn: {
    programs: ["yarn", "yarnpkg"],
    manifests: ["yarn.lock"],
    folders: [
      {
        // Version 1 follows XDG_CACHE_HOME. To later ones this variable would replace a cache that the project commits.
        variable: (folder, env) => (env.YARN_CACHE_FOLDER ? { YARN_CACHE_FOLDER: folder } : {}),
        usual: (env) => env.YARN_CACHE_FOLDER || yarnCache(env),
        own: "xdg/yarn",
        downloads: { link: ["v*/npm-*"] },
      },
      {
        variable: "YARN_GLOBAL_FOLDER",
        usual: (env) => (env.XDG_DATA_HOME ? "$DATA/yarn/berry" : "~/.yarn/berry"),
        own: "yarn-global",
        downloads: { link: ["cache/*.zip", "metadata/**"] },
      },
    ],
    harmless: [/\/\.yarnrc$/],
  },

  "node-gyp": {
    folders: [
      {
        // On Linux it follows XDG_CACHE_HOME. npm would warn of the variable's shorter name, npm_config_devdir.
        variable: (folder, env) =>
          IS_MAC || env.npm_config_devdir ? { npm_package_config_node_gyp_devdir: folder } : {},
        usual: (env) => env.npm_config_devdir || "$OS_CACHE/node-gyp",
        own: "xdg/node-gyp",
        always: { link: ["*/include/node"], copy: ["*/installVersion"] },
        files: installedHeaders,
      },
    ],
  },

  Corepack: {
    folders: [
      {
        ...programsIn("COREPACK_HOME", "$CACHE/node/corepack", "corepack", []),
        always: { link: ["v1/*/*"], copy: ["lastKnownGood.json"] },
      },
    ],
  },

  Bun: {
    programs: ["bun", "bunx"],
    manifests: ["bun.lock", "bun.lockb"],
    installsApart: true,
    folders: [
      {
        variable: "BUN_INSTALL_CACHE_DIR",
        usual: (env) => `${env.BUN_INSTALL || "~/.bun"}/install/cache`,
        own: "bun",
        downloads: { link: ["*@@@*", "@*/*@@@*", "*.npm"] },
      },
      { variable: "BUN_INSTALL_GLOBAL_DIR", usual: "~/.bun/install/global", own: "bun-global" },
      { variable: "BUN_INSTALL_BIN", usual: "~/.bun/bin", own: "bun-bin", bin: ["."] },
    ],
  },
} satisfies Record<string, Toolchain>;

function npmPrefix(env: Env): string {
  const configured = settingIn(variableIn(env, "npm_config_userconfig") ?? "~/.npmrc", "prefix", env);
  const node = realPath(findProgram("node", env) ?? "/usr/bin/node");
  return variableIn(env, "npm_config_prefix") ?? configured ?? dirname(dirname(node));
}

/** Of Yarn 1, which gives root another home. */
function yarnCache(env: Env): string {
  if (IS_MAC) return "$OS_CACHE/Yarn";
  return process.getuid?.() === 0 && !env.XDG_CACHE_HOME ? "/usr/local/share/.cache/yarn" : "$CACHE/yarn";
}

/** Where version managers keep their Nodes. The `node` on the PATH may be a shim, or a command may pick another. */
const NODES: [folder: string, pattern: string][] = [
  ["$NVM_DIR", "versions/node/*"],
  ["$FNM_DIR", "node-versions/*/installation"],
  ["~/.volta", "tools/image/node/*"],
  ["~/.asdf", "installs/nodejs/*"],
  ["~/.nodenv", "versions/*"],
  ["$DATA/mise", "installs/node/*"],
];

/** node-gyp downloads again if this is below its own number, which is 11 in node-gyp 12. */
const INSTALL_VERSION = "99\n";

/**
 * node-gyp downloads Node's headers from a host that no registry names, although Node is installed with them. These are
 * each installed Node's headers, laid out as if node-gyp had downloaded them. Its `nodedir` setting would be shorter,
 * but outranks `--target`, so that an addon for Electron or another Node would get the wrong headers.
 */
function installedHeaders(_: string, { env }: { env: Env }): Record<string, NewFile> {
  const node = findProgram("node", env);
  const managed = NODES.flatMap(([folder, pattern]) => {
    const top = expandPath(folder, env);
    return top.startsWith("/") ? [...matches(top, pattern)].map(([path]) => join(top, path)) : [];
  });
  const files: Record<string, NewFile> = {};
  for (const prefix of node ? [...managed, dirname(dirname(realPath(node)))] : managed) {
    const headers = join(prefix, "include/node");
    const text = textOrEmpty(join(headers, "node_version.h"));
    const numbers = ["MAJOR", "MINOR", "PATCH"].map((part) => text.match(`#define NODE_${part}_VERSION (\\d+)`)?.[1]);
    if (!numbers.every(Boolean)) continue;
    files[`${numbers.join(".")}/include/node`] = { linkTo: headers };
    files[`${numbers.join(".")}/installVersion`] = { bytes: INSTALL_VERSION };
  }
  return files;
}
