/** How to ask each package manager for its registries. xagent itself knows no host. */
import { IS_MAC } from "../toolchains/toolchain.ts";

export interface Manager {
  /** Each one that is installed is asked. */
  programs: string[];
  /** Other words by which a command shows that it uses this one. */
  aliases?: string[];
  /**
   * Its arguments for each question, whose answer must not depend on what it has cached. `scratch` is an empty folder.
   */
  questions(scratch: string): string[][];
  input?: string;
  /**
   * Its first group is a registry, in an answer or in one of `files`. Without it, a registry is where the program tries
   * to connect.
   */
  patterns?: RegExp[];
  /** The person's settings. A change to one has the manager asked again. */
  files: string[];
  /** The same for variables. Any URL in one is a registry. */
  variables?: RegExp;
  /** A page of a registry that names its download host, and how to find that host there. */
  downloads?: { page: string; pattern: RegExp };
}

const NPM_REGISTRY = /^\s*"(?:@[^":]+:)?registry": "([^"]+)"/gm;
const URL_ALONE = /^(https?:\/\/\S+)$/gm;
const NPM = {
  files: ["~/.npmrc", "$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig"],
  variables: /^(p?npm_config_(@.*:)?|COREPACK_NPM_|BUN_CONFIG_|YARN_(NPM_)?)registry(_SERVER)?$/i,
  downloads: { page: "npm/latest", pattern: /"tarball":\s*"([^"]+)"/g },
};
const PYTHON_DOWNLOADS = { page: "pip/", pattern: /href="([^"]+\.(?:whl|tar\.gz))["#]/g };

export const MANAGERS: Manager[] = [
  {
    ...NPM,
    programs: ["npm", "pnpm"],
    aliases: ["npx", "pnpx", "corepack"],
    questions: () => [["config", "list", "--json"]],
    patterns: [NPM_REGISTRY],
    files: [...NPM.files, "$CONFIG/pnpm/rc", "$CONFIG/pnpm/config.yaml"],
  },
  {
    ...NPM,
    programs: ["yarn"],
    questions: () => ["registry", "npmRegistryServer"].map((key) => ["config", "get", key]),
    patterns: [URL_ALONE, /^\s*"?(?:npmRegistryServer:|@[^":]+:registry"?) +["']?([^\s"']+)/gm],
    files: [...NPM.files, "~/.yarnrc", "~/.yarnrc.yml"],
  },
  {
    ...NPM,
    programs: ["bun"],
    aliases: ["bunx"],
    questions: () => [["info", "npm"]],
    files: [...NPM.files, "~/.bunfig.toml", "$CONFIG/.bunfig.toml"],
  },
  {
    programs: ["pip", "pip3"],
    aliases: ["pipx", "poetry", "python", "python3"],
    questions: () => [
      ["install", "--help"],
      ["config", "list"],
    ],
    patterns: [/Package\s+Index\s+\(default\s+([^\s)]+)/g, /^\S+\.(?:(?:extra-)?index-url|find-links)='(.*)'/gm],
    files: ["/etc/pip.conf", "~/.pip/pip.conf", "$CONFIG/pip/pip.conf", "$PIP_CONFIG_FILE"].concat(
      IS_MAC ? "~/Library/Application Support/pip/pip.conf" : [],
    ),
    variables: /^PIP_((EXTRA_)?INDEX_URL|FIND_LINKS)$/,
    downloads: PYTHON_DOWNLOADS,
  },
  {
    programs: ["uv"],
    aliases: ["uvx"],
    questions: () => [["pip", "compile", "--no-cache", "-"]],
    input: "pip\n",
    patterns: [/Failed to fetch: `(\S+)pip\/`/g, /^\s*(?:url|(?:extra-)?index-url)\s*=(.*)/gm],
    files: ["/etc/uv/uv.toml", "$CONFIG/uv/uv.toml", "$UV_CONFIG_FILE"],
    variables: /^UV_((DEFAULT_)?INDEX|(EXTRA_)?INDEX_URL|FIND_LINKS)$/,
    downloads: PYTHON_DOWNLOADS,
  },
  {
    programs: ["cargo"],
    // No version can match, so nothing is installed, and the index is asked whatever Cargo has cached.
    questions: (scratch) => [["install", "libc", "--version", "<0.0.0", "--registry", "crates-io", "--root", scratch]],
    patterns: [/from `(\S+\/)(?:config\.json|li\/bc\/libc)`/g, /^\s*(?:index|registry)\s*=(.*)/gm],
    files: ["~/.cargo/config.toml", "~/.cargo/config", "$CARGO_HOME/config.toml"],
    variables: /^CARGO_REGISTRIES_\w+_INDEX$/,
    downloads: { page: "config.json", pattern: /"dl":\s*"([^"]+)"/g },
  },
  {
    programs: ["go"],
    questions: () => [["env", "-json", "GOPROXY", "GOSUMDB"]],
    // The checksum database is given by its name, then perhaps its key and its URL.
    patterns: [/"GO(?:PROXY|SUMDB)": "(.*)"/g, /"GOSUMDB": "([\w-]+(?:\.[\w-]+)+)(?:\+\S+)?"/g],
    files: [IS_MAC ? "~/Library/Application Support/go/env" : "$CONFIG/go/env", "$GOENV"],
    variables: /^GO(PROXY|SUMDB)$/,
  },
  {
    programs: ["mvn"],
    aliases: ["mvnw", "gradle", "gradlew"],
    // Offline and with nothing downloaded, it says where it would have looked.
    questions: (scratch) => [["--offline", "--batch-mode", `-Dmaven.repo.local=${scratch}`, "none:none:1:none"]],
    patterns: [/Cannot access \S+ \((\S+)\) in offline mode/g, /<url>\s*([^<\s]+)/g],
    files: ["~/.m2/settings.xml"],
    variables: /^MVNW_REPOURL$/,
  },
  {
    programs: ["gradle"],
    aliases: ["gradlew"],
    questions: () => [],
    patterns: [/^[^/\n]*\b(?:url|setUrl|maven)\b[\s=(]*(?:uri\()?["']([^"']+)/gm],
    files: ["~/.gradle/init.gradle", "~/.gradle/init.gradle.kts", "~/.gradle/init.d"],
  },
  {
    programs: ["gem"],
    aliases: ["bundle", "bundler"],
    questions: () => [["sources"]],
    patterns: [URL_ALONE, /^BUNDLE_MIRROR__\S+ +"?([^\s"]+)/gm],
    files: ["/etc/gemrc", "~/.gemrc", "~/.bundle/config"],
    variables: /^BUNDLE_MIRROR__/,
  },
];

/** So that asking downloads nothing and gives up at once. */
export const WHILE_ASKING = {
  COREPACK_ENABLE_NETWORK: "0",
  RUSTUP_AUTO_INSTALL: "0",
  CARGO_NET_RETRY: "0",
  GOTOOLCHAIN: "local",
  UV_HTTP_RETRIES: "0",
  UV_PYTHON_DOWNLOADS: "never",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  npm_config_update_notifier: "false",
  NO_COLOR: "1",
  COLUMNS: "1000",
};
