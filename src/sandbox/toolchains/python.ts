/** Python's environments cannot be moved, so the person's are used where they are. A .pth file lays one over another. */
import { Database } from "bun:sqlite";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import { entriesIn } from "../../lib/paths.ts";
import { expandPath, IS_MAC } from "./settings.ts";
import { matches } from "./share.ts";
import type { NewFile, ToolFolder } from "./toolchain.ts";

type Files = NonNullable<ToolFolder["files"]>;

const namesIn = (folder: string) => entriesIn(folder).map(({ name }) => name);

const alsoImportFrom = (folder: string): NewFile => ({
  bytes: `import site; site.addsitedir(${JSON.stringify(folder)})\n`,
});

function layers(theirs: string, under = ""): [string, NewFile][] {
  return namesIn(join(theirs, under, "lib"))
    .filter((name) => /^(python|pypy)/.test(name))
    .map((name) => join(under, "lib", name, "site-packages"))
    .map((packages) => [join(packages, "xagent.pth"), alsoImportFrom(join(theirs, packages))]);
}

/** macOS's framework builds keep a folder for each version in ~/Library, but one for all under PYTHONUSERBASE. */
const FRAMEWORK_PACKAGES: NewFile = {
  bytes: `import os, site, sys; site.addsitedir(os.path.expanduser("~/Library/Python/%d.%d/lib/python/site-packages" % sys.version_info[:2]))\n`,
};

/** What the person installed with `pip install --user`. */
export const userPackages: Files = (theirs) => ({
  ...(IS_MAC && { "lib/python/site-packages/xagent.pth": FRAMEWORK_PACKAGES }),
  ...Object.fromEntries(layers(theirs)),
});

/** The environments that Poetry made for this project, which it names by a hash of the project's path. */
export const poetryEnvironments: Files = (theirs, { projects, own }) => {
  const names = namesIn(theirs);
  if (names.length === 0) return {};
  const marks = projects.map((project) => `-${Bun.SHA256.hash(project, "base64url").slice(0, 8)}-py`);
  const moved = (path: string, mode?: number): [string, NewFile] => [
    path,
    { bytes: textOrEmpty(join(theirs, path)).replaceAll(theirs, own), mode },
  ];
  const programs = (bin: string) =>
    entriesIn(join(theirs, bin)).map((entry): [string, NewFile] => {
      const [path, original] = [join(bin, entry.name), join(theirs, bin, entry.name)];
      if (entry.isSymbolicLink()) return [path, { linkTo: readlinkSync(original) }];
      // Scripts name their environment. Anything larger is a compiled program.
      return Bun.file(original).size < 10_000 ? moved(path, 0o755) : [path, { linkTo: original }];
    });
  return Object.fromEntries(
    names
      .filter((name) => marks.some((mark) => name.includes(mark)))
      .flatMap((name) => [moved(join(name, "pyvenv.cfg")), ...programs(join(name, "bin")), ...layers(theirs, name)]),
  );
};

/** pre-commit lists its repositories by their full paths. One with no environment yet would have to be written. */
export const preCommitDatabase: Files = (theirs, { own }): Record<string, NewFile> => {
  const [original, last] = [join(theirs, "db.db"), textOrEmpty(join(own, "shared.json"))];
  if (!existsSync(original) && !last) return {};
  using database = existsSync(original) ? Database.deserialize(readFileSync(original)) : new Database();
  database.run("CREATE TABLE IF NOT EXISTS repos (repo TEXT, ref TEXT, path TEXT, PRIMARY KEY (repo, ref))");
  const all = database.query<{ repo: string; path: string }, []>("SELECT repo, path FROM repos").all();
  const built = all.filter(({ path }) => namesIn(path).some((name) => name.includes("env-")));
  // A hook with more dependencies is built in a second clone, but is read from the first.
  const kept = all.filter((row) => built.some(({ repo }) => repo === row.repo || repo.startsWith(`${row.repo}:`)));
  const paths = JSON.stringify(kept.map(({ path }) => path));
  if (paths === last) return {};
  database.run("DELETE FROM repos WHERE path NOT IN (SELECT value FROM json_each(?))", [paths]);
  return { "db.db": { bytes: database.serialize(), replaces: true }, "shared.json": { bytes: paths, replaces: true } };
};

/**
 * The Pythons that uv has downloaded for the person. Through a link, a new .venv would name the cache. Through a
 * script, it names the real one. When that is gone, the script makes way for a download.
 */
export const uvPythons: Files = (theirs, { own }) => {
  const quoted = (path: string) => `'${path.replaceAll("'", "'\\''")}'`;
  const script = (path: string): NewFile => {
    const [program, folder] = [quoted(join(theirs, path)), quoted(join(own, path, "../.."))];
    return { bytes: `#!/bin/sh\n[ -x ${program} ] && exec ${program} "$@"\nrm -r ${folder}\nexit 1\n`, mode: 0o755 };
  };
  return Object.fromEntries(matches(theirs, "*-*/bin/{python,pypy,graalpy}*").map(([path]) => [path, script(path)]));
};

/** uv then ignores a Python outside its folder, and would replace a .venv that has one. */
export const takesOnlyOwnPythons: ToolFolder["stays"] = (theirs, { env, projects, text }) => {
  if (!namesIn(theirs).some((name) => name.includes("-"))) return false;
  const files = projects.flatMap((project) => [join(project, "uv.toml"), join(project, "pyproject.toml")]);
  const settings = [...files, expandPath("$CONFIG/uv/uv.toml", env)].map(textOrEmpty);
  const said = [text, env.UV_PYTHON_PREFERENCE, ...settings].join("\n");
  return !!env.UV_MANAGED_PYTHON || /only-managed|--managed-python/.test(said);
};

/** After `pip install`, pyenv rewrites its shims, and fails the install if it cannot. This hook skips the one that does. */
export const withoutRehash: Files = (theirs) => ({
  ...(existsSync(theirs) && {
    "exec/xagent.bash": { bytes: 'source() { [[ $1 == */pip-rehash.bash ]] || builtin source "$@"; }\n' },
  }),
});
