/**
 * Where each tool writes. A command gets its own copy of each such folder, since what is in one gets run, and finds
 * there what the person already has.
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { expandTilde } from "../../lib/paths.ts";
import { NODE_TOOLCHAINS } from "./node.ts";
import { PYTHON_TOOLCHAINS } from "./python.ts";
import { matches } from "./share.ts";
import { IS_MAC, programsIn, settingIn, type Toolchain, withOptions } from "./toolchain.ts";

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

  ...NODE_TOOLCHAINS,
  ...PYTHON_TOOLCHAINS,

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
        loads: ["gradle.properties", "init.gradle", "init.gradle.kts", "init.d"],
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
        loads: ["config", "config.toml"],
        bin: ["bin"],
        filled: "registry/src",
        // Cargo looks for its subcommands in bin, and rustup for itself.
        always: { link: ["config", "config.toml", "bin/{rustup,cargo-*}"] },
        // Cargo's git passes over linked objects, but can borrow a folder of them.
        files: (original) =>
          Object.fromEntries(
            matches(original, "git/db/*/objects").map(([path]) => [
              `${path}/info/alternates`,
              { bytes: `${join(original, path)}\n` },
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
        loads: ["gems"],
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

export const ALL_TOOLCHAINS = Object.values<Toolchain>(TOOLCHAINS);

/** From a workspace's cache. */
export const LOADED_PATHS = ALL_TOOLCHAINS.flatMap(({ folders = [] }) =>
  folders.flatMap(({ own, loads = [] }) => loads.map((path) => join(own, path))),
);

const HARMLESS = ALL_TOOLCHAINS.flatMap((tool) => tool.harmless ?? []);

/** Whether a tool tries to write `path` in ordinary use, and does well without. */
export const isHarmlessWrite = (path: string) => HARMLESS.some((pattern) => pattern.test(path));

/** The folder that a tool needs as a whole, if `path` is in one. */
export const folderToGrant = (path: string) => ALL_TOOLCHAINS.map(({ grant }) => grant?.exec(path)?.[0]).find(Boolean);

function goSetting(name: string, env: Env): string | undefined {
  const file = env.GOENV || (IS_MAC ? "~/Library/Application Support/go/env" : "$CONFIG/go/env");
  return (env[name] || settingIn(file, name, env))?.split(":")[0];
}

function mavenRepository(env: Env): string {
  const settings = textOrEmpty(expandTilde("~/.m2/settings.xml")).replace(/<!--.*?-->/gs, "");
  return (
    /-Dmaven\.repo\.local=(\S+)/.exec(env.MAVEN_OPTS ?? "")?.[1] ??
    /<localRepository>\s*(.+?)\s*</.exec(settings)?.[1] ??
    "~/.m2/repository"
  );
}
