/**
 * Python's tools. Its environments cannot be moved, so the person's are used where they are. A .pth file layers one
 * over another.
 */

import { Database } from "bun:sqlite";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import { entriesIn } from "../../lib/paths.ts";
import { shellWords } from "../../lib/text.ts";
import { matches } from "./share.ts";
import { expandPath, IS_MAC, type NewFile, type Toolchain, type ToolFolder } from "./toolchain.ts";

type Files = NonNullable<ToolFolder["files"]>;

const namesIn = (folder: string) => entriesIn(folder).map(({ name }) => name);

const alsoImportFrom = (folder: string): NewFile => ({
  bytes: `import site; site.addsitedir(${JSON.stringify(folder)})\n`,
});

function layers(original: string, under = ""): [string, NewFile][] {
  return namesIn(join(original, under, "lib"))
    .filter((name) => /^(python|pypy)/.test(name))
    .map((name) => join(under, "lib", name, "site-packages"))
    .map((packages) => [join(packages, "xagent.pth"), alsoImportFrom(join(original, packages))]);
}

/** macOS's framework builds keep a folder for each version in ~/Library, but one for all under PYTHONUSERBASE. */
const FRAMEWORK_PACKAGES: NewFile = {
  bytes: `import os, site, sys; site.addsitedir(os.path.expanduser("~/Library/Python/%d.%d/lib/python/site-packages" % sys.version_info[:2]))\n`,
};

/** What the person installed with `pip install --user`. */
const userPackages: Files = (original) => ({
  ...(IS_MAC && { "lib/python/site-packages/xagent.pth": FRAMEWORK_PACKAGES }),
  ...Object.fromEntries(layers(original)),
});

/** The environments that Poetry made for this project, which it names by a hash of the project's path. */
const poetryEnvironments: Files = (original, { projects, own }) => {
  const names = namesIn(original);
  if (names.length === 0) return {};
  const marks = projects.map((project) => `-${Bun.SHA256.hash(project, "base64url").slice(0, 8)}-py`);
  const moved = (path: string, mode?: number): [string, NewFile] => [
    path,
    { bytes: textOrEmpty(join(original, path)).replaceAll(original, own), mode },
  ];
  const programs = (bin: string) =>
    entriesIn(join(original, bin)).map((entry): [string, NewFile] => {
      const [path, source] = [join(bin, entry.name), join(original, bin, entry.name)];
      if (entry.isSymbolicLink()) return [path, { linkTo: readlinkSync(source) }];
      // Scripts name their environment. Anything larger is a compiled program.
      return Bun.file(source).size < 10_000 ? moved(path, 0o755) : [path, { linkTo: source }];
    });
  return Object.fromEntries(
    names
      .filter((name) => marks.some((mark) => name.includes(mark)))
      .flatMap((name) => [moved(join(name, "pyvenv.cfg")), ...programs(join(name, "bin")), ...layers(original, name)]),
  );
};

/** pre-commit lists its repositories by their full paths. One with no environment yet would have to be written. */
const preCommitDatabase: Files = (original, { own }): Record<string, NewFile> => {
  const [source, last] = [join(original, "db.db"), textOrEmpty(join(own, "shared.json"))];
  if (!existsSync(source) && !last) return {};
  using database = existsSync(source) ? Database.deserialize(readFileSync(source)) : new Database();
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
const uvPythons: Files = (original, { own }) => {
  const script = (path: string): NewFile => {
    const [program, folder] = [shellWords([join(original, path)]), shellWords([join(own, path, "../..")])];
    return { bytes: `#!/bin/sh\n[ -x ${program} ] && exec ${program} "$@"\nrm -r ${folder}\nexit 1\n`, mode: 0o755 };
  };
  return Object.fromEntries(matches(original, "*-*/bin/{python,pypy,graalpy}*").map(([path]) => [path, script(path)]));
};

/** uv then ignores a Python outside its folder, and would replace a .venv that has one. */
const takesOnlyOwnPythons: ToolFolder["stays"] = (original, { env, projects, text }) => {
  if (!namesIn(original).some((name) => name.includes("-"))) return false;
  const files = projects.flatMap((project) => [join(project, "uv.toml"), join(project, "pyproject.toml")]);
  const settings = [...files, expandPath("$CONFIG/uv/uv.toml", env)].map(textOrEmpty);
  const said = [text, env.UV_PYTHON_PREFERENCE, ...settings].join("\n");
  return !!env.UV_MANAGED_PYTHON || /only-managed|--managed-python/.test(said);
};

/** After `pip install`, pyenv rewrites its shims, and fails the install if it cannot. This hook skips that step. */
const withoutRehash: Files = (original) => ({
  ...(existsSync(original) && {
    "exec/xagent.bash": { bytes: 'source() { [[ $1 == */pip-rehash.bash ]] || builtin source "$@"; }\n' },
  }),
});

export const PYTHON_TOOLCHAINS = {
  pip: {
    programs: ["pip", "pip3", "pipx"],
    installsApart: true,
    folders: [
      { variable: "PIP_CACHE_DIR", usual: "$OS_CACHE/pip", own: "pip", downloads: { link: ["http*/**", "wheels/**"] } },
      {
        variable: "PYTHONUSERBASE",
        usual: "~/.local",
        own: "python",
        bin: ["bin"],
        loads: ["lib"],
        filled: ".",
        files: userPackages,
      },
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
        loads: ["."],
        filled: ".",
        always: { copy: ["envs.toml"] },
        files: poetryEnvironments,
      },
    ],
  },

  "pre-commit": {
    folders: [{ variable: "PRE_COMMIT_HOME", usual: "$CACHE/pre-commit", own: "pre-commit", files: preCommitDatabase }],
  },
} satisfies Record<string, Toolchain>;
