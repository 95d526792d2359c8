/**
 * Where each tool writes. A command gets its own copy of each such folder, since what is in one gets run, and finds
 * there what the person already has.
 */
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { installedHeaders } from "./node-gyp.ts";
import {
  poetryEnvironments,
  preCommitDatabase,
  takesOnlyOwnPythons,
  userPackages,
  uvPythons,
  withoutRehash,
} from "./python.ts";
import {
  findProgram,
  goSetting,
  IS_MAC,
  mavenRepository,
  npmPrefix,
  pnpmHome,
  pnpmStoreSetting,
  withOptions,
  yarnCache,
} from "./settings.ts";
import { matches } from "./share.ts";
import type { Toolchain, ToolFolder } from "./toolchain.ts";

/** Downloaded programs, each in a folder that is not written again. */
const programsIn = (variable: string, usual: string, own: string, link: string[]): ToolFolder => ({
  variable,
  usual,
  own,
  filled: ".",
  always: { link },
});

export const PNPM_STORE: ToolFolder = {
  variable: "pnpm_config_store_dir",
  usual: (env) => pnpmStoreSetting(env) ?? `${pnpmHome(env)}/store`,
  own: "pnpm-store",
  downloads: { link: ["v*/files/**", "v*/index/**"], copy: ["v*/index.db"] },
};

const CHROMIUM_FLAGS = [
  // Its own sandbox cannot start inside this one, and without the flag it exits.
  "--no-sandbox",
  // Each of its own services would be a host to approve. Some have no switch, and are sent to a closed port.
  ...["background-networking", "component-update", "spell-checking", "sync"].map((name) => `--disable-${name}`),
  ...["component-updater=url-source", "gaia-url", "gcm-checkin-url"].map((name) => `--${name}=http://localhost:1`),
];

export const TOOLCHAINS = {
  "any tool": {
    folders: [{ variable: "XDG_CACHE_HOME", usual: "$CACHE", own: "xdg" }],
    // Locks go there, but so do the sockets that a grant opens.
    env: ({ env, temp, hasSockets }) => (hasSockets && env.XDG_RUNTIME_DIR ? {} : { XDG_RUNTIME_DIR: temp }),
  },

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
        // nvm refuses to work unless the prefix is spelt as if it lay in nvm's folder.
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

  pip: {
    programs: ["pip", "pip3", "pipx"],
    installsApart: true,
    folders: [
      { variable: "PIP_CACHE_DIR", usual: "$OS_CACHE/pip", own: "pip", downloads: { link: ["http*/**", "wheels/**"] } },
      { variable: "PYTHONUSERBASE", usual: "~/.local", own: "python", bin: ["bin"], filled: ".", files: userPackages },
      { variable: "PIPX_HOME", usual: "$DATA/pipx", own: "pipx" },
      { variable: "PIPX_BIN_DIR", usual: "~/.local/bin", own: "python/bin" },
      { variable: "PIPX_MAN_DIR", usual: "$DATA/man", own: "python/share/man" },
      { variable: "VIRTUALENV_OVERRIDE_APP_DATA", usual: "$OS_CACHE/virtualenv", own: "virtualenv" },
    ],
    harmless: [/\/__pycache__(\/|$)/, /\/\.pyenv\/shims\//, /\/\.python_history/],
  },

  pyenv: {
    folders: [
      {
        variable: (folder, env) => ({ PYENV_HOOK_PATH: [folder, env.PYENV_HOOK_PATH].filter(Boolean).join(":") }),
        usual: (env) => env.PYENV_ROOT || "~/.pyenv",
        own: "pyenv",
        files: withoutRehash,
      },
    ],
  },

  uv: {
    programs: ["uv", "uvx"],
    manifests: ["uv.lock"],
    folders: [
      {
        variable: "UV_CACHE_DIR",
        usual: "$CACHE/uv",
        own: "uv",
        downloads: {
          link: ["archive-v*/*/**", "simple-v*/**"],
          copy: ["wheels-v*/pypi/*/*", "wheels-v*/{index,url}/*/*/*"],
        },
      },
      { variable: "UV_TOOL_DIR", usual: "$DATA/uv/tools", own: "uv-tools" },
      { variable: "UV_TOOL_BIN_DIR", usual: "~/.local/bin", own: "python/bin" },
      { variable: "UV_PYTHON_BIN_DIR", usual: "~/.local/bin", own: "python/bin" },
      {
        variable: "UV_PYTHON_INSTALL_DIR",
        usual: "$DATA/uv/python",
        own: "uv-python",
        filled: ".",
        files: uvPythons,
        stays: takesOnlyOwnPythons,
      },
    ],
    // A hard link cannot be made from the cache, and uv would warn of that at every install.
    env: ({ env }) => (IS_MAC && !env.UV_LINK_MODE ? {} : { UV_LINK_MODE: "copy" }),
  },

  Poetry: {
    programs: ["poetry"],
    manifests: ["poetry.lock"],
    folders: [
      {
        variable: "POETRY_CACHE_DIR",
        usual: "$OS_CACHE/pypoetry",
        own: "poetry",
        downloads: { link: ["artifacts/**"] },
      },
      {
        variable: "POETRY_VIRTUALENVS_PATH",
        usual: (env) => `${env.POETRY_CACHE_DIR || "$OS_CACHE/pypoetry"}/virtualenvs`,
        own: "poetry/virtualenvs",
        filled: ".",
        always: { copy: ["envs.toml"] },
        files: poetryEnvironments,
      },
    ],
  },

  "pre-commit": {
    folders: [{ variable: "PRE_COMMIT_HOME", usual: "$CACHE/pre-commit", own: "pre-commit", files: preCommitDatabase }],
  },

  Java: {
    // Java announces this variable on stderr, so it is set only where /tmp will not do.
    env: ({ env, temp, hasTmp }) =>
      hasTmp ? {} : withOptions(env, "JAVA_TOOL_OPTIONS", `-Djava.io.tmpdir="${temp}" -XX:+PerfDisableSharedMem`),
    harmless: [/\/hsperfdata_[^/]*(\/|$)/, /\/\.java\/(\.userPrefs|fonts)(\/|$)|\/\.java$/],
  },

  Maven: {
    programs: ["mvn", "mvnw"],
    manifests: ["pom.xml"],
    folders: [
      {
        variable: (folder, env) => ({
          ...withOptions(env, "MAVEN_OPTS", `-Dmaven.repo.local=${folder}`),
          ...withOptions(env, "GRADLE_OPTS", `"-Dmaven.repo.local=${folder}"`),
        }),
        usual: mavenRepository,
        own: "maven/repository",
        filled: ".",
        downloads: {
          copy: ["**/maven-metadata*.xml"],
          // `mvn install` writes over what it installed before.
          isRewritten: (path) => path.includes("-SNAPSHOT") || existsSync(join(path, "../../maven-metadata-local.xml")),
          link: ["**/*.{jar,pom,zip,gz,exe,aar,war,module}"],
        },
      },
      {
        variable: "MAVEN_USER_HOME",
        usual: "~/.m2",
        own: "maven",
        downloads: { link: ["wrapper/dists/*/*"] },
      },
    ],
  },

  Gradle: {
    programs: ["gradle", "gradlew"],
    manifests: ["gradlew", "settings.gradle", "settings.gradle.kts"],
    folders: [
      {
        variable: "GRADLE_USER_HOME",
        usual: "~/.gradle",
        own: "gradle",
        always: { link: ["gradle.properties", "init.gradle*", "init.d", "jdks/*-*[0-9]"] },
        downloads: { link: ["wrapper/dists/*/*/gradle-*[0-9]", "wrapper/dists/*/*/*.ok"] },
      },
      {
        variable: (folder) => ({ GRADLE_RO_DEP_CACHE: folder }),
        usual: (env) => env.GRADLE_RO_DEP_CACHE || `${env.GRADLE_USER_HOME || "~/.gradle"}/caches`,
        own: "gradle-shared",
        downloads: { link: ["modules-2"] },
      },
      { variable: "KONAN_DATA_DIR", usual: "~/.konan", own: "konan" },
    ],
    // It first tries to open the shared index for writing.
    harmless: [/\/modules-2\/metadata-[\d.]+\/[\w-]+\.bin$/],
  },

  Cargo: {
    programs: ["cargo"],
    manifests: ["Cargo.toml"],
    folders: [
      {
        variable: "CARGO_HOME",
        usual: "~/.cargo",
        own: "cargo",
        bin: ["bin"],
        filled: "registry/src",
        // Cargo looks for its subcommands in bin, and rustup for itself.
        always: { link: ["config", "config.toml", "bin/{rustup,cargo-*}"] },
        // Cargo's git passes over linked objects, but can borrow a folder of them.
        files: (theirs) =>
          Object.fromEntries(
            matches(theirs, "git/db/*/objects").map(([path]) => [
              `${path}/info/alternates`,
              { bytes: `${join(theirs, path)}\n` },
            ]),
          ),
        downloads: {
          link: ["registry/cache/*/*.crate"],
          copy: [
            "registry/index/*/config.json",
            "registry/index/*/.cache/**",
            "git/db/*/{HEAD,config}",
            "git/db/*/refs/**",
          ],
        },
      },
      {
        ...programsIn("RUSTUP_HOME", "~/.rustup", "rustup", []),
        always: { link: ["toolchains/*"], copy: ["settings.toml"] },
      },
    ],
    // pip asks rustc for its version, also under tox, which drops RUSTUP_HOME.
    harmless: [/\/\.rustup$/],
    // A component is unpacked beside the toolchains, and then moved into one.
    grant: /^.*\/\.?rustup(?=\/toolchains\/)/,
  },

  Go: {
    programs: ["go"],
    manifests: ["go.mod", "go.work"],
    folders: [
      { variable: "GOCACHE", usual: "$OS_CACHE/go-build", own: "go-build" },
      {
        // Left unset where it can be, since Go refuses to install for another platform with it.
        variable: (folder, env) => ({ GOPATH: folder, ...(goSetting("GOBIN", env) && { GOBIN: join(folder, "bin") }) }),
        usual: (env) => goSetting("GOPATH", env) ?? "~/go",
        own: "go",
        bin: ["bin"],
        filled: ".",
        always: { link: ["bin/*"] },
      },
      {
        variable: "GOMODCACHE",
        usual: (env) => goSetting("GOMODCACHE", env) ?? `${goSetting("GOPATH", env) ?? "~/go"}/pkg/mod`,
        own: "go/pkg/mod",
        filled: ".",
        downloads: { link: ["cache/download/**/*.{zip,ziphash,mod,info}", "cache/download/sumdb/**"] },
      },
    ],
    // Nothing else moves its counters, and GOTELEMETRY cannot be set from the environment.
    env: ({ temp }) => ({ TEST_TELEMETRY_DIR: join(temp, "go-telemetry") }),
  },

  Bundler: {
    folders: [
      {
        // A final colon adds Ruby's own folders.
        variable: (folder, env) => ({
          GEM_HOME: folder,
          GEM_PATH: env.GEM_PATH
            ? [env.GEM_HOME, env.GEM_PATH].filter(Boolean).join(":")
            : env.GEM_HOME && `${env.GEM_HOME}:`,
        }),
        usual: (env) => env.GEM_HOME || "/var/lib/gems",
        own: "gem",
        bin: ["bin"],
        filled: ".",
      },
      { variable: "GEM_SPEC_CACHE", usual: "$CACHE/gem/specs", own: "gem-specs" },
      { variable: "BUNDLE_USER_HOME", usual: "~/.bundle", own: "bundle", filled: ".", always: { copy: ["config"] } },
    ],
  },

  Playwright: {
    folders: [programsIn("PLAYWRIGHT_BROWSERS_PATH", "$OS_CACHE/ms-playwright", "playwright", ["*-[0-9]*"])],
    harmless: [/\/DEPENDENCIES_VALIDATED$/],
  },

  Chromium: {
    folders: [
      { variable: "CHROME_CONFIG_HOME", usual: "$CONFIG", own: "chromium" },
      programsIn("PUPPETEER_CACHE_DIR", "~/.cache/puppeteer", "puppeteer", ["*/*-*"]),
      programsIn("CYPRESS_CACHE_FOLDER", "$OS_CACHE/Cypress", "cypress", ["[0-9]*"]),
    ],
    env: ({ env }) => (IS_MAC ? {} : withOptions(env, "CHROME_EXTRA_FLAGS", CHROMIUM_FLAGS.join(" "))),
    harmless: [/\/\.?pki(\/|$)/, /\/fontconfig(\/|$)/, /^\/(usr|opt)\/.*chrom.*\/extensions$/],
  },

  zsh: { env: ({ temp }) => ({ TMPPREFIX: join(temp, "zsh") }) },

  ccache: { folders: [{ variable: "CCACHE_DIR", usual: "$OS_CACHE/ccache", own: "ccache" }] },
} satisfies Record<string, Toolchain>;

const HARMLESS = Object.values<Toolchain>(TOOLCHAINS).flatMap((tool) => tool.harmless ?? []);

/** Whether a tool tries to write `path` in ordinary use, and does well without. */
export const isHarmlessWrite = (path: string) => HARMLESS.some((pattern) => pattern.test(path));

/** The folder that a tool needs as a whole, if `path` is in one. */
export const folderToGrant = (path: string) =>
  Object.values<Toolchain>(TOOLCHAINS)
    .map(({ grant }) => grant?.exec(path)?.[0])
    .find(Boolean);
