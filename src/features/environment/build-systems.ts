/** What the files at the top of a project say about how it is built. */

interface BuildSystem {
  /** Any one of them shows that the project uses it. `*.x` stands for any name with that ending. */
  manifests: string[];
  /** Needed whichever package manager is used. */
  programs: string[];
  /** Package managers and wrappers, by the file that each leaves. */
  managers?: Record<string, string>;
  /** The manager when no file names one. */
  otherwise?: string;
}

export const BUILD_SYSTEMS: BuildSystem[] = [
  {
    manifests: ["package.json"],
    programs: ["node"],
    managers: {
      "pnpm-lock.yaml": "pnpm",
      "pnpm-workspace.yaml": "pnpm",
      "yarn.lock": "yarn",
      "bun.lock": "bun",
      "bun.lockb": "bun",
      "package-lock.json": "npm",
      "npm-shrinkwrap.json": "npm",
    },
    otherwise: "npm",
  },
  { manifests: ["deno.json", "deno.jsonc"], programs: ["deno"] },
  {
    manifests: ["pyproject.toml", "setup.py", "requirements.txt", "Pipfile"],
    programs: ["python3", "python"],
    managers: { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", Pipfile: "pipenv", "pixi.lock": "pixi" },
    otherwise: "pip",
  },
  { manifests: ["Cargo.toml"], programs: ["cargo"] },
  { manifests: ["go.mod", "go.work"], programs: ["go"] },
  { manifests: ["pom.xml"], programs: ["java"], managers: { mvnw: "./mvnw" }, otherwise: "mvn" },
  {
    manifests: ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    programs: ["java"],
    managers: { gradlew: "./gradlew" },
    otherwise: "gradle",
  },
  { manifests: ["build.sbt"], programs: ["java", "sbt"] },
  { manifests: ["Gemfile"], programs: ["ruby", "bundle"] },
  { manifests: ["composer.json"], programs: ["php", "composer"] },
  { manifests: ["mix.exs"], programs: ["mix"] },
  { manifests: ["*.sln", "*.slnx", "*.csproj", "*.fsproj"], programs: ["dotnet"] },
  { manifests: ["Package.swift"], programs: ["swift"] },
  { manifests: ["pubspec.yaml"], programs: ["dart"] },
  { manifests: ["build.zig"], programs: ["zig"] },
  { manifests: ["CMakeLists.txt"], programs: ["cmake"] },
  { manifests: ["meson.build"], programs: ["meson"] },
  { manifests: ["MODULE.bazel"], programs: ["bazel"] },
  { manifests: ["Makefile", "GNUmakefile"], programs: ["make"] },
  { manifests: ["justfile", "Justfile"], programs: ["just"] },
  { manifests: ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"], programs: ["docker"] },
  { manifests: [".pre-commit-config.yaml"], programs: ["pre-commit"] },
];

const WHOLE_LINE = /^([\w.*/+-]{1,30})\s*$/gm;

/** Files that pin versions. The groups of each match are what is told, so no other text of the file gets through. */
export const VERSION_FILES: Record<string, RegExp> = {
  ".nvmrc": WHOLE_LINE,
  ".node-version": WHOLE_LINE,
  ".python-version": WHOLE_LINE,
  ".ruby-version": WHOLE_LINE,
  ".java-version": WHOLE_LINE,
  "rust-toolchain": WHOLE_LINE,
  "rust-toolchain.toml": /^channel *= *["']([\w.-]{1,30})["']/gm,
  ".tool-versions": /^([\w-]{1,20}) +([\w.+-]{1,30})/gm,
  "mise.toml": /^([a-z-]{1,20}) *= *["'](\d[\w.+-]{0,30})["']/gm,
  "go.mod": /^(go) +([\w.]{1,20})/gm,
  "pyproject.toml": /^(requires-python) *= *["']([\d<>=~!., *]{1,30})["']/gm,
};

export const VIRTUAL_ENVIRONMENTS = [".venv", "venv"];
