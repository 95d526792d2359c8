import { crate, gem, goModule, mavenArtifacts, npmPackage, pom, pythonPackage } from "./registry.ts";
import type { Story } from "./story.ts";

const NODE = {
  publish: npmPackage,
  files: {
    "package.json": '{ "name": "app", "license": "MIT" }',
    "../home/.npmrc": "registry=REGISTRY/npm/\naudit=false",
  },
};
const requires = (name: string, node = "node") => `${node} -p 'require("${name}")'`;

/** Versions are tried side by side where they are installed as pnpm9, pnpm10 and so on. */
const pnpm = (version: string): Story => ({
  ...NODE,
  needs: [version],
  aliases: { pnpm: version },
  files: { ...NODE.files, "apps/web/package.json": "{}" },
  before: `pnpm add greet; ${requires("greet")}; cp package.json pnpm-lock.yaml apps/web; cd apps/web; pnpm install; rm -r node_modules`,
  finds: [`cd apps/web && pnpm install --offline && ${requires("greet")}`],
  work: [
    `pnpm add extra && ${requires("extra")}`,
    "cd apps/web && pnpm add extra && pnpm exec extra",
    "pnpm add -g extra && pnpm dlx later && test ! -e .pnpm-store",
  ],
  lasts: "extra",
  afterwards: `pnpm add later; ${requires("extra")}; cd apps/web; pnpm add later; ${requires("later")}`,
});

const PYTHON = {
  publish: pythonPackage,
  files: {
    "../home/.config/pip/pip.conf": "[global]\nindex-url = REGISTRY/python/\nbreak-system-packages = true",
    "../home/.config/uv/uv.toml": 'index-url = "REGISTRY/python/"\npython-downloads = "never"',
  },
};
const PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = []\n';

/** Java takes the home from the password file. */
const JAVA_HOME_FOLDER = "-Duser.home=HOME_DIR";
const childOf = (name: string) =>
  pom(
    "app",
    `<name>\${word}</name><parent><groupId>test</groupId><artifactId>${name}-parent</artifactId><version>1.0</version><relativePath/></parent>`,
  );
const TEMP_FILE = `class Temp { public static void main(String[] words) throws Exception {
  java.io.File.createTempFile("temp", null).delete(); System.out.println("hello"); } }`;

const GO_FAST = "-gcflags=all=-N -gcflags=all=-l";
const goMain = (name: string) => `package main\nimport "example.test/${name}/word"\nfunc main() { println(word.Word) }`;

const CHROMIUM =
  "--headless --disable-gpu --disable-background-networking --disable-component-update --no-first-run --host-resolver-rules='MAP * ~NOTFOUND'";
const PLAYWRIGHT = `const { chromium } = require("playwright-core");
(async () => {
  const browser = await chromium.launch({ channel: "chromium", executablePath: process.argv[2], args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
  const page = await browser.newPage();
  await page.setContent("<p>hello</p>");
  await page.screenshot({ path: "page.png" });
  console.log(await page.textContent("p"));
  await browser.close();
})();`;

const ADDON = `#include <node_api.h>
NAPI_MODULE_INIT() { napi_value word; napi_create_string_utf8(env, "hello", 5, &word); return word; }`;

export const STORIES: Record<string, Story> = {
  "node-gyp": {
    needs: ["npm", "make", "c++"],
    files: {
      "package.json": '{ "name": "app", "version": "1.0.0" }',
      "binding.gyp": '{ "targets": [{ "target_name": "addon", "sources": ["addon.c"] }] }',
      "addon.c": ADDON,
    },
    // The registry has no headers.
    env: { NODEJS_ORG_MIRROR: "REGISTRY/node" },
    work: [`npm install --no-audit && ${requires("./build/Release/addon")}`],
  },

  npm: {
    ...NODE,
    needs: ["npm"],
    before: `npm install greet; ${requires("greet")}`,
    finds: [`npm ci --offline && ${requires("greet")}`],
    work: [`npm install extra && ${requires("extra")}`, "npm install -g extra && npx -y later"],
    lasts: "extra",
    afterwards: `npm install later; ${requires("extra")}`,
  },
  pnpm: pnpm("pnpm"),
  "pnpm 11": pnpm("pnpm11"),
  "pnpm 10": pnpm("pnpm10"),
  "pnpm 9": pnpm("pnpm9"),
  "Yarn 1": {
    ...NODE,
    needs: ["yarn"],
    // Root's cache would otherwise lie outside the scratch home.
    env: { XDG_CACHE_HOME: "HOME_DIR/.cache" },
    files: { ...NODE.files, "../home/.yarnrc": 'registry "REGISTRY/npm/"' },
    before: `yarn add greet; ${requires("greet")}; rm -r node_modules`,
    finds: [`yarn install --offline && ${requires("greet")}`],
    work: [`yarn add extra && ${requires("extra")}`, "yarn global add extra && extra"],
    lasts: "extra",
    afterwards: `yarn add later; ${requires("extra")}`,
  },
  "Yarn Berry": {
    ...NODE,
    needs: ["yarn-berry"],
    aliases: { yarn: "yarn-berry" },
    files: {
      ...NODE.files,
      "../home/.yarnrc.yml":
        'npmRegistryServer: "REGISTRY/npm"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false',
    },
    before: "yarn add greet; yarn greet",
    finds: [`yarn greet && yarn install && ${requires("greet", "yarn node")}`],
    work: ["yarn add extra && yarn extra", "yarn dlx later"],
    lasts: "yarn extra",
    afterwards: "yarn add later; yarn extra",
  },
  Corepack: {
    needs: ["corepack"],
    publish(url) {
      const files = npmPackage(url, "yarn");
      const { versions } = JSON.parse(String(files["npm/yarn"]));
      return { ...files, "npm/yarn/1.0.0": JSON.stringify(versions["1.0.0"]) };
    },
    files: { "package.json": '{ "packageManager": "yarn@1.0.0" }' },
    env: { COREPACK_NPM_REGISTRY: "REGISTRY/npm", COREPACK_INTEGRITY_KEYS: "0" },
    before: "corepack yarn",
    finds: ["corepack yarn"],
    work: ["corepack enable && yarn"],
    lasts: "yarn",
    afterwards: "corepack yarn",
  },
  Bun: {
    ...NODE,
    needs: ["bun"],
    before: `bun add greet; ${requires("greet")}; rm -r node_modules`,
    finds: [`bun install && ${requires("greet")}`],
    work: [`bun add extra && ${requires("extra")}`, "bun add -g extra && bun x later"],
    lasts: "extra",
    afterwards: `bun add later; ${requires("extra")}`,
  },
  pip: {
    ...PYTHON,
    needs: ["pip"],
    before: "pip install --user greet; ~/.local/bin/greet",
    finds: ["~/.local/bin/greet"],
    work: [
      "pip install extra && extra",
      "pip install --user later && later",
      "python3 -m venv .venv && .venv/bin/pip install extra && .venv/bin/extra",
    ],
    lasts: "extra && later",
    afterwards: ".venv/bin/pip install later; .venv/bin/extra",
  },
  pyenv: { ...PYTHON, needs: ["pyenv"], work: ["pyenv exec pip install extra && extra"], lasts: "extra" },
  pipx: { ...PYTHON, needs: ["pipx"], work: ["pipx install extra && extra"], lasts: "extra" },
  uv: {
    ...PYTHON,
    needs: ["uv", "uvx"],
    files: { ...PYTHON.files, "pyproject.toml": PYPROJECT },
    before: "uv add greet; uv run greet; rm -r .venv",
    finds: ["uv run --offline greet", "uvx --offline greet"],
    work: ["uv add extra && uv run extra", "uv tool install extra && uvx later"],
    lasts: "extra",
    afterwards: ".venv/bin/extra; uv add later",
  },
  "uv's Pythons": {
    needs: ["uv", "python3"],
    env: { UV_PYTHON_DOWNLOADS: "never" },
    // As if uv had downloaded it.
    before: `read -r name program library < <(python3 -c 'import os, platform as p, sys; print(f"cpython-{p.python_version()}-linux-{p.machine()}-gnu", os.path.realpath(sys.executable), os.path.dirname(os.__file__))')
      at=~/.local/share/uv/python/$name; mkdir -p $at/bin $at/lib; cp $program $at/bin; ln -s $library $at/lib
      ln -s $(basename $program) $at/bin/python; echo hello`,
    finds: ["--managed-python", ""].map(
      (flag) => `uv venv --clear ${flag} && grep "$HOME/.local" .venv/pyvenv.cfg && echo hello`,
    ),
    work: [],
    afterwards: `.venv/bin/python -c 'print("hello")'`,
  },
  Poetry: {
    ...PYTHON,
    needs: ["poetry"],
    files: {
      "pyproject.toml": `${PYPROJECT}[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "REGISTRY/python/"`,
    },
    before: "poetry add greet; poetry run greet",
    finds: ["poetry run greet", "poetry install && poetry run python -c 'import greet; greet.main()'"],
    work: ["poetry add extra && poetry run extra"],
    lasts: "poetry run extra",
    afterwards: "poetry add later; poetry run extra",
  },
  "pre-commit": {
    needs: ["pre-commit", "npm"],
    publish: npmPackage,
    files: {
      ...NODE.files,
      ".pre-commit-config.yaml": JSON.stringify({
        repos: [
          {
            repo: "local",
            hooks: ["greet", "extra"].map((id) => ({
              ...{
                id,
                name: id,
                entry: id,
                additional_dependencies: [id],
                stages: id === "greet" ? ["pre-commit"] : ["manual"],
              },
              ...{ language: "node", language_version: "system", always_run: true, verbose: true },
            })),
          },
        ],
      }),
    },
    before: "git add .; pre-commit install; pre-commit run",
    finds: ["git commit -m First"],
    work: ["git add . && pre-commit run --hook-stage manual extra"],
    lasts: "pre-commit run --hook-stage manual extra",
    afterwards: "pre-commit run",
  },
  Java: {
    needs: ["java"],
    files: { "Temp.java": TEMP_FILE },
    work: ["java Temp.java"],
  },
  "Java's attach": {
    needs: ["java"],
    files: {
      "Attach.java": `class Attach { public static void main(String[] words) throws Exception {
  com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).detach(); System.out.println("hello"); } }`,
    },
    grantAtReduced: "write:/tmp",
    work: ["java -Djdk.attach.allowAttachSelf Attach.java"],
  },
  Maven: {
    needs: ["mvn"],
    publish: mavenArtifacts,
    env: { MAVEN_OPTS: JAVA_HOME_FOLDER },
    files: {
      "pom.xml": childOf("greet"),
      "extra/pom.xml": childOf("extra"),
      "../home/.m2/settings.xml":
        "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>REGISTRY/maven</url></mirror></mirrors></settings>",
    },
    before: "mvn -B validate",
    finds: ["mvn -B -o validate"],
    work: ["mvn -B -f extra validate"],
    lasts: "mvn -B -o -f extra validate",
    afterwards: "mvn -B -f extra validate",
  },
  Gradle: {
    needs: ["gradle"],
    publish: mavenArtifacts,
    env: { GRADLE_OPTS: JAVA_HOME_FOLDER },
    files: {
      "settings.gradle": "",
      "build.gradle": `plugins { id "application" }
repositories { maven { url = mirror; allowInsecureProtocol = true } }
dependencies { implementation "test:$library:1.0" }
application { mainClass = "Temp" }`,
      "src/main/java/Temp.java": TEMP_FILE,
      "../home/.gradle/gradle.properties": "mirror=REGISTRY/maven\norg.gradle.daemon=false",
    },
    // Its daemon goes on writing in the home for a moment.
    before: `gradle run -Plibrary=greet; tail -f /dev/null --pid $(ls ~/.gradle/daemon/*/ | sed -n 's/daemon-\\([0-9]*\\).*/\\1/p')`,
    finds: ["gradle run --offline -Plibrary=greet"],
    work: ["gradle run -Plibrary=extra"],
    afterwards: "gradle run -Plibrary=extra",
  },
  Cargo: {
    needs: ["cargo"],
    publish: crate,
    files: {
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ngreet = "1"',
      "src/main.rs": 'fn main() { println!("{}", greet::WORD) }',
      "../home/.cargo/config.toml":
        '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+REGISTRY/cargo/"',
    },
    before: "cargo run; rm -r target",
    finds: ["cargo run --offline"],
    work: ["cargo add extra@1 && cargo run", "cargo install --debug extra && extra"],
    lasts: "extra",
    afterwards: "cargo run",
  },
  rustup: {
    needs: ["rustup"],
    files: { "own/bin/rustc": "#!/bin/sh\necho hello", "own/lib/empty": "" },
    work: ["chmod +x own/bin/rustc && rustup toolchain link own own && rustup override set own && rustc"],
    lasts: "rustc && cd .. && rustc --version | grep ^rustc",
    afterwards: "rustc --version | grep ^rustc; echo hello",
  },
  Go: {
    needs: ["go"],
    publish: goModule,
    files: {
      "go.mod": "module app\ngo 1.19",
      "main.go": goMain("greet"),
      "../home/.config/go/env": `GOPROXY=REGISTRY/go\nGOSUMDB=off\nGOTOOLCHAIN=local\nGOFLAGS=${GO_FAST}`,
    },
    before: "go mod tidy; echo hello",
    finds: ["GOPROXY=off go run ."],
    work: ["go mod tidy && go run .", "go install example.test/extra@latest && extra"],
    lasts: "extra",
    afterwards: "go get example.test/later; go mod verify; echo hello",
  },
  Bundler: {
    needs: ["bundle", "gem"],
    publish: gem,
    env: { GEM_HOME: "HOME_DIR/gems" },
    files: { Gemfile: 'source "REGISTRY/gems"\ngem "greet"', "../home/.gemrc": ":sources: [REGISTRY/gems/]" },
    before: "bundle install; bundle exec ruby -r greet -e 1",
    finds: ["bundle exec ruby -r greet -e 1"],
    work: ["bundle add extra && bundle exec extra", "gem install -N later && later"],
    lasts: "later",
    afterwards: "bundle install; bundle exec ruby -r extra -e 1",
  },
  Playwright: {
    needs: ["node", "chromium"],
    env: { NODE_PATH: `${import.meta.dir}/../../../node_modules` },
    files: { "look.js": PLAYWRIGHT },
    // As if Playwright had downloaded it.
    before: `at=$(node -p 'require("playwright-core").chromium.executablePath()'); mkdir -p $(dirname $at); ln -s $(command -v chromium) $at; node look.js`,
    finds: ["node look.js"],
    work: ["node look.js $(command -v chromium)"],
  },
  Chromium: {
    needs: ["chromium"],
    files: { "page.html": "<script>document.write('hel' + 'lo')</script>" },
    before: `chromium --no-sandbox ${CHROMIUM} --dump-dom page.html`,
    work: [`chromium ${CHROMIUM} --dump-dom page.html`],
  },
};
