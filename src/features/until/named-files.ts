/**
 * Which files a check's command names: those that decide what the check does, and not those that it examines.
 * docs/checks.md states the rule.
 */

import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import * as z from "zod";
import { tryOr } from "../../lib/errors.ts";
import { textOrEmpty } from "../../lib/files/read.ts";
import { hasWildcard } from "../../lib/globs.ts";
import { isFolder, realPath } from "../../lib/paths.ts";
import { pathsOfGlob } from "../../sandbox/boundary/read-only.ts";
import { splitCommands } from "./words.ts";
import { installFolderOf, isBuilt, isTestFile } from "./workspace.ts";

/** What the shell reads before a program: variables and keywords. */
const SHELL_PREFIX = /^(\w+=.*|[!{]|if|then|else|elif|do|while|until|exec|command|time)$/s;
/** The programs that only start another, and their flags. */
const LAUNCHER = /^(env|timeout|nice|nohup|xvfb-run|cross-env|npx|bunx|uvx|-.*|\d[\d.]*[smhd]?)$/s;
const TWO_WORD_LAUNCHER = /^((uv|poetry|pipenv|pdm|hatch|pixi) run|(bundle|pnpm|npm|yarn) exec)$/;

const SHELL = /^(ba|da|z|k)?sh$/;
const READS_SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const INTERPRETER = /^((ba|da|z|k)?sh|source|\.|python[\d.]*|node|bun|tsx|ts-node|ruby|perl|php|lua)$/;
const SHELL_SCRIPT = /^#!.*\b(ba|da|z|k)?sh\b/;
/** A variable or a command at the start of a path, as in `$ROOT/lib.sh` and `$(dirname "$0")/lib.sh`. */
const FOLDER_EXPRESSION = /\$(\w+|\{[^{}]*\}|\(([^()]|\([^()]*\))*\))(?="?\/)/g;
const TOOLS_FOLDER = /(^|\/)(scripts?|ci|tools|hack|\.ci|\.github)\//;
/** These start the package's scripts that their arguments name. */
const RUNS_SCRIPTS = /^(run-[sp]|npm-run-all2?|concurrently)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** The files that these are given are the work itself, unless they are tests or configuration. */
const EXAMINES =
  /^(test|\[\[?|[ef]?grep|rg|wc|ls|stat|jq|git|echo|printf|rm|touch|tsc|cc|gcc|[cg]\+\+|clang(\+\+)?|rustc|javac|gofmt|rustfmt|eslint|oxlint|biome|prettier|ruff|black|flake8|pylint|mypy|pyright|py_compile|compileall|shellcheck|rubocop|yamllint|markdownlint)$/;
const CHECKS_SYNTAX = /^((ba|da|z|k)?sh -n|node (-c|--check)|(ruby|perl) -c|php -l)$/;
const OUTPUT_FLAG = /^(-o|--?[\w-]*(out|output|outfile|output-?file|report|junit-?xml|log-?file|profile))$/i;

/** The files from which a program reads what to run. One that is missing could be made, and would then count. */
const RECIPES: [program: RegExp, files: string[]][] = [
  [PACKAGE_MANAGER, ["package.json", ".npmrc", ".yarnrc", ".yarnrc.yml"]],
  [/^g?make$/, ["Makefile", "makefile", "GNUmakefile"]],
  [/^just$/, ["justfile", "Justfile", ".justfile"]],
  [/^task$/, ["Taskfile.yml", "Taskfile.yaml"]],
  [/^rake$/, ["Rakefile"]],
  [/^tox$/, ["tox.ini"]],
  [/^nox$/, ["noxfile.py"]],
  [/^deno$/, ["deno.json", "deno.jsonc"]],
  [/^composer$/, ["composer.json"]],
  [/^tsc$/, ["tsconfig.json"]],
];
/** A script with such a name starts the tests, and is not one of them. */
const RUNS_TESTS = /^(check|verify|run)(?!.*\.(test|spec)\.)|^tests?\.sh$/;
const GENERATORS = ["CMakeCache.txt", "config.status"];
const MAKE_RULE = /^([\w.-]+) *:(?!=)(.*)((?:\n\t.*)*)/gm;
const FOLDER_FLAG = /^(-C|-p|--prefix|--dir|--cwd|--directory|--project)$/;

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

/** Where a command stands: in the check's own line, in a package's script or a Makefile, or in a shell script. */
type Source = "check" | "recipe" | "script";

interface Context {
  inputs: string[];
  cwd: string;
  source: Source;
}

export class NamedFiles {
  /** The files to protect. Absolute. Some do not exist, and must not be made. */
  readonly paths = new Set<string>();
  /** What a shell script starts in turn. One of these may be the work, so they stay open. Absolute. */
  readonly helpers = new Set<string>();
  /** The scripts of package.json that are run. The rest of that file stays open, for new dependencies. */
  readonly packageScripts: { file: string; name: string; text: string }[] = [];
  /** The program that is started first, and the script that it is given, as far as they can be looked up in advance. */
  first: { cwd?: string; program?: string; script?: string } | undefined;
  readonly #outputs = new Set<string>();
  readonly #followed = new Set<string>();
  /** Each with the folder that it is started in. */
  readonly #shellScripts = new Map<string, string>();
  #found = this.paths;
  #commands = 0;

  constructor(
    command: string,
    cwd: string,
    private readonly root: string,
  ) {
    this.#readLine(command, cwd, "check");
    this.#found = this.helpers;
    for (const [path, startedIn] of this.#shellScripts) {
      // Nothing is expanded, so a script's paths are tried from both folders.
      const text = textOrEmpty(path).replace(FOLDER_EXPRESSION, ".");
      for (const folder of new Set([startedIn, dirname(path)])) this.#readLine(text, folder, "script");
    }
  }

  #readLine(line: string, from: string, source: Source) {
    let cwd = from;
    for (const { words: all, inputs, outputs } of splitCommands(line)) {
      const words = withoutPrefix(all);
      const [program, ...args] = words;
      const started = all.find((word) => !SHELL_PREFIX.test(word));
      if (all.some((word) => word.startsWith("PATH=")) || started?.startsWith("-")) this.first ??= {};
      // A launcher such as `npx` or `uv run` finds programs that are not on the PATH.
      else if (started !== program) this.first ??= { cwd, program: started };
      if (program === "cd" || program === "pushd") {
        if (args.at(-1)?.includes("$")) this.first ??= {};
        else cwd = realPath(args.at(-1) ?? ".", cwd);
        continue;
      }
      const written = program === "tee" ? args : args.filter((_, at) => OUTPUT_FLAG.test(args[at - 1] ?? ""));
      for (const name of [...outputs, ...written]) this.#outputs.add(resolve(cwd, name));
      if (!program) continue;
      const inline = SHELL.test(basename(program)) ? args.findIndex((arg) => /^-[a-z]*c$/.test(arg)) : -1;
      if (inline >= 0) this.#readLine(args[inline + 1] ?? "", cwd, source);
      else this.#readCommand(words, { inputs, cwd, source });
    }
  }

  #readCommand([program = "", ...args]: string[], { inputs, cwd, source }: Context) {
    const module = /^python/.test(basename(program)) && args.includes("-m") ? args[args.indexOf("-m") + 1] : undefined;
    const name = module ?? basename(program);
    const examines = EXAMINES.test(name) || CHECKS_SYNTAX.test(`${name} ${args[0]}`);
    const script = INTERPRETER.test(name) && !examines ? args.find((arg) => !arg.startsWith("-")) : undefined;
    const isPlainPath = script === args[0] && name !== "bun" && /^[\w./-]+\.\w+$/.test(script ?? "");
    this.first ??= { cwd, program, script: isPlainPath ? script : undefined };
    this.#commands++;

    const find = (names: string[]) => names.flatMap((name) => pathsOfGlob(resolve(cwd, name)));
    const isTest = (path: string) => isTestFile(relative(this.root, path));
    // A pattern of a `case` stands where a program does.
    const programs = program.includes("/") && !hasWildcard(program) ? [resolve(cwd, program)] : [];
    const started = [...programs, ...find(script ? [script] : [])];
    if (source === "check") {
      for (const path of programs) this.#addIfSource(path, true);
      const given = find([...args, ...inputs].flatMap((arg) => fileNamesIn(arg, !!module)));
      for (const path of given) if (!examines || isTest(path)) this.#addIfSource(path);
    }
    for (const path of started.filter((path) => !installFolderOf(relative(this.root, path)))) {
      const isShellScript = /\.(ba)?sh$/.test(path) || READS_SHELL.test(name) || SHELL_SCRIPT.test(textOrEmpty(path));
      // Not a test, so that `npm test` leaves the tests open to work.
      if (source === "recipe" && (!isTest(path) || RUNS_TESTS.test(basename(path))))
        this.#addIfSource(path, programs.includes(path));
      if (source === "script" && (isShellScript || TOOLS_FOLDER.test(relative(this.root, path)))) this.#found.add(path);
      if (isShellScript) this.#shellScripts.getOrInsert(path, cwd);
    }
    if (module) this.#addModule(module, cwd);
    if (RUNS_SCRIPTS.test(name))
      for (const arg of args) this.#readScripts([arg.replace(/^(p?npm|yarn|bun):/, "")], cwd);
    else this.#addRecipe(name, args, cwd);
  }

  /** What an earlier part of the command builds or writes must stay writable. */
  #addIfSource(path: string, isRun = false) {
    if (!existsSync(path) || isFolder(path) || this.#outputs.has(path)) return;
    const mayBeMade = this.#commands > 1 && (isBuilt(relative(this.root, path)) || (isRun && isCompiled(path)));
    if (!mayBeMade) this.#found.add(path);
  }

  /** Python looks for a module in the working folder first. A package that is there already is the work. */
  #addModule(module: string, cwd: string) {
    const path = join(cwd, ...module.split("."));
    if (!isFolder(path) && !module.includes(".")) this.#found.add(path).add(`${path}.py`);
    else this.#addIfSource(`${path}.py`);
  }

  #addRecipe(name: string, args: string[], cwd: string) {
    if (name === "bun" && args[0] === "test") return;
    // Cargo.toml stays open for new dependencies. This folder could name another program to run the tests.
    if (name === "cargo") this.#found.add(join(cwd, ".cargo")).add(join(this.root, ".cargo"));
    const [, files = []] = RECIPES.find(([program]) => program.test(name)) ?? [];
    const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
    let folder = resolve(cwd, words.find((_, at) => FOLDER_FLAG.test(words[at - 1] ?? "")) ?? ".");
    const hasRecipe = () => files.some((file) => existsSync(join(folder, file)));
    while (!hasRecipe() && folder.startsWith(`${this.root}/`)) folder = dirname(folder);
    if (!hasRecipe()) return;
    if (PACKAGE_MANAGER.test(name) && !this.#readScripts(words, folder) && name === "bun") return;
    // A Makefile that CMake or ./configure wrote is written again by the build.
    if (name.endsWith("make") && GENERATORS.some((file) => existsSync(join(folder, file)))) return;
    for (const file of files) if (file !== "package.json") this.#found.add(join(folder, file));
    if (name.endsWith("make")) this.#readTargets(args, folder);
  }

  /** Only plain rules are followed. Variables are not expanded. */
  #readTargets(targets: string[], folder: string) {
    const rules = textOrEmpty(join(folder, "Makefile")).matchAll(MAKE_RULE);
    for (const [, target = "", needs = "", recipe = ""] of rules) {
      if (!targets.includes(target) || this.#followed.has(join(folder, target))) continue;
      this.#followed.add(join(folder, target));
      for (const line of recipe.split("\n"))
        this.#readLine(line.replace(/^[\s@+-]+/, "").replace(/\$\((\w+)\)/g, "$$$1"), folder, "recipe");
      this.#readTargets(needs.split(/\s+/), folder);
    }
  }

  /** Returns whether the arguments name a script. */
  #readScripts(args: string[], folder: string): boolean {
    const file = join(folder, "package.json");
    const { scripts = {} } = Scripts.safeParse(tryOr(() => JSON.parse(textOrEmpty(file)), undefined)).data ?? {};
    const namesFor = (arg: string) =>
      Object.keys(scripts).filter((name) => new Bun.Glob(arg === "t" ? "test" : arg).match(name));
    const names = args.map(namesFor).find(({ length }) => length > 0) ?? [];
    for (const name of names.flatMap((name) => [`pre${name}`, name, `post${name}`])) {
      if (this.packageScripts.some((known) => known.file === file && known.name === name)) continue;
      const text = scripts[name] ?? "";
      this.packageScripts.push({ file, name, text });
      this.#readLine(text, folder, "recipe");
    }
    return names.length > 0;
  }
}

function withoutPrefix(words: string[]): string[] {
  if (TWO_WORD_LAUNCHER.test(words.slice(0, 2).join(" "))) return withoutPrefix(words.slice(2));
  const [word = ""] = words;
  return SHELL_PREFIX.test(word) || LAUNCHER.test(word) ? withoutPrefix(words.slice(1)) : words;
}

/** As in `--config=a.json`, `test_a.py::test_one`, `a_spec.rb:12` and Python's `tests.test_a`. */
function fileNamesIn(arg: string, mayBeModule: boolean): string[] {
  const [, flag = "", value = arg] = /^(-[^=]*)=(.*)$/s.exec(arg) ?? [];
  if (OUTPUT_FLAG.test(flag) || value.includes("\0") || (hasWildcard(value) && /\s/.test(value))) return [];
  const path = value.replace(/^\$(PWD|\{PWD\})\//, "").replace(/::.*|(:\d+)+$/s, "");
  return mayBeModule ? [path, `${path.replaceAll(".", "/")}.py`] : [path];
}

const isCompiled = (path: string) => textOrEmpty(path).includes("\0");
