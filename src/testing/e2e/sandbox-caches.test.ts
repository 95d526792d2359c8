import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually, lacks } from "../process.ts";
import { LEVELS, startShell } from "../shell.ts";
import { STORIES } from "../tools/stories.ts";
import { tell } from "../tools/story.ts";

const texts = ({ results }) => results.map(({ text }) => text.trim());

test("a workspace's cache is removed after a month without a command, and its use keeps it", async () => {
  await using app = await startShell();
  const caches = join(app.xagentHome, "cache");
  await app.play(['mkdir -p "$XDG_CACHE_HOME"; echo kept >"$XDG_CACHE_HOME/file"']);
  const [own] = readdirSync(caches);
  app.sh(`cd ${caches}; mkdir -p left/read-only recent; touch left/read-only/file; chmod 555 left/read-only`);
  app.sh(`cd ${caches}; touch -t 202001010000 left ${own}`);

  const { results } = await app.play(['cat "$XDG_CACHE_HOME/file"']);
  await eventually(() => readdirSync(caches).length === 2);
  expect([results[0].text, readdirSync(caches).sort()]).toEqual(["kept\n", ["recent", own]]);
});

test("an old cache stays while its checkout's interpreter or git hook is in it", async () => {
  await using app = await startShell();
  const caches = join(app.xagentHome, "cache");
  const names = { venv: "api/.venv/pyvenv.cfg", hook: ".git/hooks/pre-commit", plain: "notes.txt" };
  for (const [project, file] of Object.entries(names)) {
    app.sh(`git init -q ../${project}`);
    const [folder] = texts(await app.play(["echo $UV_PYTHON_INSTALL_DIR"], { cwd: join(app.scratch, project) }));
    app.write({ [`../${project}/${file}`]: `home = ${folder}` });
  }
  app.sh(`touch -t 202001010000 ${caches}/*`);
  await app.play(["true"]);
  const left = () => readdirSync(caches).map((name) => name.split("-")[0]);
  await eventually(() => left().length <= 3);
  expect(left().sort()).toEqual(["hook", "repo", "venv"]);
});

test("nothing is written through a link that a command left in the cache", async () => {
  await using app = await startShell();
  app.write({ "../victim/settings.toml": "mine", "../victim/registry/kept": "" });
  await app.play([
    "mkdir -p $RUSTUP_HOME; ln -s $PWD/../victim/settings.toml $RUSTUP_HOME; ln -s $PWD/../victim $RUSTUP_HOME/toolchains; ln -s $PWD/../victim $CARGO_HOME",
  ]);
  app.write({
    "../home/.rustup/settings.toml": "theirs",
    "../home/.rustup/toolchains/stable/file": "",
    "../home/.cargo/config.toml": "",
    "../home/.cargo/registry/cache/index/a.crate": "",
  });
  expect(texts(await app.play([": cargo; cat $RUSTUP_HOME/settings.toml"]))).toEqual(["theirs"]);
  expect(app.sh("cd ../victim; find . | sort | xargs; cat settings.toml")).toBe(
    ". ./registry ./registry/kept ./settings.toml\nmine",
  );
});

test("downloads are shared with a command that uses the tool, follow the person's, and stay hidden if they are", async () => {
  await using app = await startShell({}, { config: { sandbox: { hide: ["~/.cargo/registry/index/private"] } } });
  const registry = "../home/.cargo/registry";
  app.write({ [`${registry}/cache/a/old.crate`]: "", [`${registry}/index/private/config.json`]: "secret" });
  const list = "cd $CARGO_HOME 2>/dev/null && find . -mindepth 3 | sort | xargs; true";
  expect(texts(await app.play([list, `: cargo; ${list}`]))).toEqual([
    expect.not.stringContaining("crate"),
    "./registry/cache/a ./registry/cache/a/old.crate",
  ]);
  app.sh(`cd ${registry}/cache; mkdir b; mv a/old.crate b/new.crate; touch "$OLDPWD/Cargo.toml"`);
  expect(texts(await app.play([`: make; ${list}`]))).toEqual(["./registry/cache/b ./registry/cache/b/new.crate"]);
});

test("a tool's folder that a command may write stays where it is", async () => {
  await using app = await startShell({}, { config: { sandbox: { writable: ["~/.cache/ms-playwright", "~/.cargo"] } } });
  const run = await app.play(["echo $CARGO_HOME $PLAYWRIGHT_BROWSERS_PATH $UV_CACHE_DIR"], {
    env: { UV_CACHE_DIR: ".uv" },
  });
  expect(texts(run)).toEqual([`${app.home}/.cargo ${app.home}/.cache/ms-playwright .uv`]);
});

test("a change to one of the person's Rust toolchains names the grant that works", async () => {
  await using app = await startShell();
  app.write({ "../home/.rustup/toolchains/stable/lib/components": "" });
  const [command, grant] = ["echo more >$RUSTUP_HOME/toolchains/stable/lib/components", `write:${app.home}/.rustup`];
  expect(texts(await app.play([command]))[0]).toContain(`the grant ${grant},`);
  await app.play([{ command, grants: [grant] }], { flags: ["--auto", "--allow", grant] });
  expect(app.read("../home/.rustup/toolchains/stable/lib/components")).toBe("more\n");
});

test("an installed program comes after the project's and before the person's, unless a secret is in reach", async () => {
  const grants = { token: { env: ["TOKEN"] } };
  await using app = await startShell({}, { config: { sandbox: { grants } } });
  const script = (word) => `#!/bin/sh\necho ${word}`;
  app.write({ "bin/one": script("project"), "../bin/one": script("person"), "../bin/two": script("person") });
  app.sh("chmod +x bin/* ../bin/*");
  const env = { PATH: `${app.repo}/bin:${app.scratch}/bin:${process.env.PATH}` };
  const install = `mkdir -p $GOPATH/bin; cd $GOPATH/bin; echo '${script("installed")}' | tee one two >three; chmod +x *`;
  const command = "echo $(one) $(two) $(three)";
  const run = await app.play([install, command, { command, scope: "read" }, { command, grants: ["token"] }], {
    env,
    flags: ["--auto", "--allow", "token"],
  });
  expect(texts(run).slice(1)).toEqual([
    "project installed installed",
    "project installed installed",
    "project person installed",
  ]);
});

test("pnpm's record names the sandbox's store only while a command uses pnpm", async () => {
  await using app = await startShell();
  const [yaml, json] = ["node_modules/.modules.yaml", "apps/web/node_modules/.modules.yaml"];
  app.write({ [yaml]: "layoutVersion: 5\nstoreDir: /theirs/v3\n", "../home/.npmrc": "store-dir=~/older" });
  const record = (store) => `{\n  "storeDir": "${store}",\n  "virtualStoreDir": ".pnpm"\n}\n`;
  const install = `mkdir -p apps/web/node_modules; printf '${record("%s/v11")}' $pnpm_config_store_dir >${json}`;
  const run = await app.play([
    `grep -c theirs ${yaml}`,
    `: pnpm; grep -c "$pnpm_config_store_dir/v3" ${yaml}; ${install}`,
  ]);
  expect(texts(run)).toEqual(["1", "1"]);
  expect(Bun.YAML.parse(app.read(yaml))).toEqual({ layoutVersion: 5, storeDir: "/theirs/v3" });
  expect(app.read(json)).toBe(record(`${app.home}/.local/share/pnpm/store/v11`));
});

// `npm run test:tools` has every tool, at both levels and as both kinds of user.
describe.concurrent.each(LEVELS.slice(-1))("in a lived-in home at $name", (setup) => {
  for (const name of ["npm", "Cargo"]) {
    const story = STORIES[name];
    test.skipIf(lacks(Bun.which(story.needs[0])))(name, () => tell(story, setup, true), 240_000);
  }
});

test("node-gyp finds the headers of each installed Node, and those downloaded", async () => {
  await using app = await startShell();
  const version = (major) =>
    `#define NODE_MAJOR_VERSION ${major}\n#define NODE_MINOR_VERSION 2\n#define NODE_PATCH_VERSION 3\n`;
  app.write({
    "../node/bin/node": "",
    "../node/include/node/node_version.h": version(4),
    "../home/.volta/tools/image/node/5.2.3/include/node/node_version.h": version(5),
    "../headers/6.2.3/include/node/node_version.h": version(6),
  });
  app.sh("chmod +x ../node/bin/node");
  const env = { PATH: `${app.scratch}/node/bin:${app.env.PATH}`, npm_config_devdir: `${app.scratch}/headers` };
  const command = 'cd "$npm_package_config_node_gyp_devdir" && grep MAJOR */include/node/node_version.h';
  expect(texts(await app.play([command], { env }))[0].split("\n")).toEqual(
    [4, 5, 6].map((major) => `${major}.2.3/include/node/node_version.h:#define NODE_MAJOR_VERSION ${major}`),
  );
});
