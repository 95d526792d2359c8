import { expect, test } from "bun:test";
import { join } from "node:path";
import { locateHome } from "../../lib/home.ts";
import { configSchema } from "../../runtime/config.ts";
import { startApp } from "../../testing/app.ts";
import { startShell } from "../../testing/shell.ts";
import { createBoundary, whyOutside } from "../boundary/boundary.ts";
import { findWorkspace } from "./workspace.ts";

test("the root is the top of the repository, else the folder itself, and never /", async () => {
  await using app = await startApp({ files: { "a/b/file": "" } });
  const dir = join(app.repo, ".git");
  expect(findWorkspace(join(app.repo, "a/b"))).toEqual({ root: app.repo, git: { dir, commonDir: dir } });
  expect(findWorkspace(app.home)).toEqual({ root: app.home, git: null });
  expect(() => findWorkspace("/")).toThrow("cannot be /");
});

test.each([
  ["an empty folder", "mkdir .git"],
  ["a folder with only HEAD", "mkdir .git; echo ref: refs/heads/main >.git/HEAD"],
  ["a repository with a broken HEAD", "git init -q; echo x >.git/HEAD"],
  ["a repository with no objects", "git init -q; rm -r .git/objects"],
  ["an empty file", "touch .git"],
  ["a file that names nothing", "echo gitdir: /nowhere >.git"],
  ["a repository", "git init -q"],
  ["a detached HEAD", "git init -q; git commit -q --allow-empty -m x; git checkout -q --detach"],
  ["a file that names a repository", "git init -q --separate-git-dir ../kept"],
  ["a repository above a ceiling", "git init -q", (top) => ({ GIT_CEILING_DIRECTORIES: top })],
  ["another user's repository", "git init -q; chown -R 1 . || true"],
  ["a safe.directory", "git init -q; chown -R 1 . || true; git config --global safe.directory $PWD"],
])("with %s above it, a folder's workspace is what git says", async (_, make, envOf = () => ({})) => {
  await using app = await startApp({ git: false, files: { "in/file": "" } });
  app.sh(make);
  const [cwd, env] = [join(app.repo, "in"), { ...app.env, ...envOf(app.repo) }];
  const top = Bun.spawnSync(["git", "rev-parse", "--show-toplevel"], { cwd, env }).stdout.toString().trim();
  expect(findWorkspace(cwd, env).root).toBe(top || cwd);
});

test("an empty .git inside a repository is passed over, and a broken one does not widen the workspace", async () => {
  await using app = await startApp();
  app.sh("mkdir -p empty/.git; git init -q broken; rm broken/.git/HEAD");
  expect(findWorkspace(join(app.repo, "empty")).root).toBe(app.repo);
  expect(findWorkspace(join(app.repo, "broken"))).toEqual({ root: join(app.repo, "broken"), git: null });
});

test.each(["~", "~/.."])("a repository at %s is not the workspace of a folder in the home", async (place) => {
  await using app = await startShell({}, { files: { "../home/notes/a": "", "../home/Documents/thesis": "mine" } });
  app.sh(`git init -q ${place}`);
  const { results } = await app.play(["touch b", "rm ../Documents/thesis"], { cwd: join(app.home, "notes") });
  expect([results.map(({ ok }) => ok), app.read("../home/Documents/thesis")]).toEqual([[true, false], "mine"]);
  expect(findWorkspace(app.home, app.env).root).toBe(app.home);
});

test("a worktree is its own workspace, also with relative paths and CRLF", async () => {
  await using app = await startApp();
  app.sh("git worktree add -q linked");
  const root = join(app.repo, "linked");
  const expected = { root, git: { dir: join(app.repo, ".git/worktrees/linked"), commonDir: join(app.repo, ".git") } };
  expect(findWorkspace(root)).toEqual(expected);
  app.write({
    "linked/.git": "gitdir: ../.git/worktrees/linked\r\n",
    ".git/worktrees/linked/gitdir": "../../../linked/.git\n",
  });
  expect(findWorkspace(root)).toEqual(expected);
});

test.each([
  ["another repository", "echo gitdir: ../repo/.git > .git"],
  ["another's worktree", "cp ../linked/.git .git"],
  ["any folder", "echo gitdir: ~ > .git"],
  [
    "a worktree of a folder that is no repository",
    "mkdir -p ../worktrees/x; echo gitdir: ../worktrees/x > .git; echo $PWD/.git > ../worktrees/x/gitdir; echo ../.. > ../worktrees/x/commondir",
  ],
  ["a link", "ln -s ../repo/.git .git"],
  ["a pipe", "mkfifo .git"],
  ["nothing", "echo > .git"],
  [
    "a folder that points back but claims another's common folder",
    "mkdir ../fake; echo gitdir: ../fake > .git; echo $PWD/.git > ../fake/gitdir; echo ../repo/.git > ../fake/commondir",
  ],
])("a .git that names %s opens nothing", async (_, make) => {
  await using app = await startApp();
  app.sh(`git worktree add -q ../linked; mkdir ../project; cd ../project; ${make}`);
  const root = join(app.scratch, "project");
  expect(findWorkspace(root)).toEqual({ root, git: null });
});

test("what makes a program run is outside, also behind a link; a workspace inside the home is not", async () => {
  await using app = await startApp({ files: { "scripts/hooks/pre-commit": "", "settings/hooks.json": "" } });
  app.sh("rm -rf .git/hooks; ln -s ../scripts/hooks .git/hooks; ln -s settings .xingular");
  const home = locateHome(app.env);
  const isOutside = (root) => (name) =>
    !!whyOutside(createBoundary(root, home, configSchema([]).parse({}), []), join(root, name));
  const outside = [
    "../x",
    ".git/config",
    "sub/.GIT",
    ".xingular/hooks.json",
    "settings/hooks.json",
    "scripts/hooks/new",
  ];
  const inside = [".gitignore", ".github/x", ".xingular/skills/x", "settings/other", "scripts/build"];
  expect([...outside, ...inside].filter(isOutside(app.repo))).toEqual(outside);
  expect([".xagent/config.json", "notes"].filter(isOutside(app.home))).toEqual([".xagent/config.json"]);
  expect(isOutside(join(app.xagentHome, "worktrees/one"))("file")).toBe(false);
});
