/**
 * Package managers' credentials. A settings file that holds one is hidden, and opens for a command that uses its tool.
 * That is told from the command's words, so it stops a stray read and no more. The values are masked all the same.
 */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";

export interface PackageManager {
  programs: string[];
  /** A script in a project with one of these may call it. */
  manifests: string[];
  files: string[];
  /** Variables that are its own settings. */
  variables: RegExp;
}

const words = (text: string) => text.split(" ");

export const CARGO: PackageManager = {
  programs: ["cargo"],
  manifests: ["Cargo.toml"],
  files: words("$CARGO_HOME/config.toml ~/.cargo/config.toml ~/.cargo/config"),
  variables: /^CARGO_REGISTRIES_/,
};

export const PACKAGE_MANAGERS: PackageManager[] = [
  {
    programs: words("npm npx pnpm pnpx yarn bun bunx corepack deno"),
    manifests: ["package.json"],
    files: words(
      "~/.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml $CONFIG/pnpm/rc $CONFIG/pnpm/auth.ini",
    ),
    variables: /^(p?npm_config|yarn_npm|bun_config|corepack_npm)_/i,
  },
  {
    programs: words("pip pip3 pipx pipenv uv uvx poetry pdm hatch tox nox pre-commit"),
    manifests: words("pyproject.toml requirements.txt setup.py"),
    files: [
      ...words("$PIP_CONFIG_FILE $CONFIG/pip/pip.conf ~/.pip/pip.conf $CONFIG/uv/uv.toml $CONFIG/pdm/config.toml"),
      ...words("$CONFIG/pypoetry/auth.toml $DATA/uv/credentials/credentials.toml"),
      "~/Library/Application Support/pip/pip.conf",
      "~/Library/Application Support/pypoetry/auth.toml",
    ],
    variables: /^(PIP_|UV_(DEFAULT_|EXTRA_)?INDEX|POETRY_HTTP_BASIC_)/,
  },
  {
    programs: words("mvn mvnw gradle gradlew sbt"),
    manifests: words("pom.xml gradlew settings.gradle settings.gradle.kts build.sbt"),
    files: words(
      "~/.m2/settings.xml ~/.m2/settings-security.xml ~/.gradle/gradle.properties $GRADLE_USER_HOME/gradle.properties ~/.sbt/.credentials ~/.ivy2/.credentials",
    ),
    variables: /^(ORG_GRADLE_PROJECT|MVNW)_/,
  },
  CARGO,
  { programs: ["go"], manifests: ["go.mod"], files: words("$GOENV $CONFIG/go/env"), variables: /^GO(PROXY|AUTH)$/ },
  {
    programs: words("gem bundle bundler"),
    manifests: ["Gemfile"],
    files: words("~/.bundle/config ~/.gemrc"),
    variables: /^BUNDLE_/,
  },
  {
    programs: ["composer"],
    manifests: ["composer.json"],
    files: words("~/.composer/auth.json $CONFIG/composer/auth.json"),
    variables: /^COMPOSER_AUTH$/,
  },
  {
    programs: words("dotnet nuget"),
    manifests: [],
    files: ["~/.nuget/NuGet/NuGet.Config"],
    variables: /^NuGetPackage/,
  },
];

/** These also hold logins that no install needs, so a tool gets only its entries. */
export const NETRC = ["$NETRC", "~/.netrc"];
export const CARGO_CREDENTIALS = ["$CARGO_HOME", "~/.cargo"].flatMap((at) => [
  `${at}/credentials.toml`,
  `${at}/credentials`,
]);

/** Those that exist, as real paths. Each starts with `~` or a variable. */
export function presentFiles(paths: string[], env: Env): string[] {
  const home = homedir();
  const folders: Env = {
    "~": home,
    $CONFIG: env.XDG_CONFIG_HOME || `${home}/.config`,
    $DATA: env.XDG_DATA_HOME || `${home}/.local/share`,
  };
  return paths.flatMap((path) => {
    const [start = ""] = path.split("/", 1);
    const folder = folders[start] ?? env[start.slice(1)];
    const file = folder + path.slice(start.length);
    return folder?.startsWith("/") && existsSync(file) ? realPath(file) : [];
  });
}

export const settingsFiles = (env: Env) => PACKAGE_MANAGERS.flatMap(({ files }) => presentFiles(files, env));

/** Every launch asks, so this is coarse. To err is cheap: the tool can still read the file. */
const HOLDS_LOGIN = /token|passw|passphrase|secret|_auth|authident|<master>|__\w+: "[^\s/:"]+:[^/]|:\/\/[^\s/]+@/i;

export function filesWithCredentials(env: Env): string[] {
  const holdsSecret = (path: string) => HOLDS_LOGIN.test(textOrEmpty(path));
  const cargo = presentFiles(CARGO_CREDENTIALS, env).filter((path) => textOrEmpty(path).includes("registries"));
  return [...new Set([...settingsFiles(env).filter(holdsSecret), ...presentFiles(NETRC, env), ...cargo])];
}

/** The programs that read one of `files`. */
export const readersOf = (files: string[], env: Env) =>
  PACKAGE_MANAGERS.filter((manager) =>
    presentFiles([...manager.files, ...(manager === CARGO ? CARGO_CREDENTIALS : [])], env).some((path) =>
      files.includes(path),
    ),
  ).flatMap(({ programs }) => programs);
