/** Finds and reads instruction files: ours and other agents', with the files that they import. */

import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { openReal } from "../../lib/files/read.ts";
import { entryAt, expandTilde, foldersDownTo, isFile, isWithin, realPath } from "../../lib/paths.ts";
import type { FoundFile } from "../../protocol/trust.ts";
import { listMarkdownFiles, repositoryFolders, sendablePath } from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import {
  codexConfigs,
  folderLocations,
  homeLocations,
  type Location,
  MANAGED,
  settingsFiles,
  textsIn,
} from "../other-agents/index.ts";

/** Far more than any window's share, so the rest would be cut anyway. */
const MAX_BYTES = 1_000_000;
/** As in Claude Code. */
const MAX_IMPORT_DEPTH = 4;
const MAX_FILES = 300;
/** Of `@` words in one file. Each costs a look at the disk. */
const MAX_MENTIONS = 1_000;

export interface InstructionFile {
  path: string;
  text: string;
  /** The folder that it is for. Undefined for the person's own. */
  scope: string | undefined;
  /** Set for a rule that applies only to some paths, and for what such a rule imports. */
  rule?: { path: string; patterns: string[]; matches(path: string): boolean } | undefined;
  importedBy?: string;
}

/** A file before it is read. */
interface Source extends Omit<InstructionFile, "text"> {
  agent?: Location["agent"] | undefined;
  isRule?: boolean;
  /** How many imports lead to it. */
  depth?: number;
  /** The folders that it and its imports must stay in. Undefined for the person's own. */
  within: string[] | undefined;
}

// Most instruction files are plain text, and a prompt section cannot wait for an `import()`.
const syntax = (): typeof import("./syntax.ts") => require("./syntax.ts");

/** Each folder is read once. Its files are listed with the most important first. */
export class InstructionFiles {
  /** By path: every file that has been looked at so far. */
  readonly found = new Map<string, FoundFile>();
  readonly #byFolder = new Map<string, InstructionFile[]>();
  #outside: InstructionFile[][] | undefined;
  readonly #ownPaths = new Set<string>();
  #count = 0;

  constructor(
    private readonly project: ProjectContext,
    private readonly warn?: (text: string) => void,
  ) {}

  /** By folder: the person's own, those above the repository, and those from its root down to `cwd`. */
  atStart(cwd: string): InstructionFile[][] {
    const { root, enclosure } = this.project.boundary;
    this.#outside ??= enclosure ? [] : [this.#own(), ...this.#above()];
    return [...this.#outside, ...foldersDownTo(cwd, root).map((folder) => this.inFolder(folder))];
  }

  inFolder(folder: string): InstructionFile[] {
    return this.#byFolder.getOrInsertComputed(folder, () => {
      const { project } = this;
      if (isHidden(project.boundary, folder)) return [];
      const others = (["instructions", "config"] as const).flatMap((kind) => folderLocations(project, kind, folder));
      const place = { scope: folder, within: repositoryFolders(project.boundary) };
      const files = [...agentsFileIn(folder), ...others];
      const rules = folderLocations(project, "rules", folder);
      return this.#readAll([...this.#fallbackIn(folder, files), ...files], rules, place);
    });
  }

  /** Codex's config may name files that stand in for a missing AGENTS.md. The first that exists does. */
  #fallbackIn(folder: string, files: { path: string }[]) {
    if (files.some(({ path }) => basename(path).startsWith("AGENTS."))) return [];
    const lists = codexConfigs(this.project).map(({ json }) => json.project_doc_fallback_filenames);
    const path = textsIn(lists.findLast(Boolean))
      .map((name) => join(folder, name))
      .find(isFile);
    return path && files.every((file) => file.path !== path) ? [{ path }] : [];
  }

  /** The settings file that leaves it out. A repository's has no say over the person's own instructions. */
  #excludedBy({ path, agent, scope }: Source) {
    if (agent !== "claude" || isWithin(path, MANAGED)) return undefined;
    const covers = (glob: string) => [path, realPath(path)].some((one) => new Bun.Glob(expandTilde(glob)).match(one));
    return settingsFiles(this.project).find(
      ({ source, json }) => (scope || source === "home") && textsIn(json.claudeMdExcludes).some(covers),
    );
  }

  #own(): InstructionFile[] {
    const { project } = this;
    const others = (["instructions", "config", "memory"] as const).flatMap((kind) => homeLocations(project, kind));
    const files = [...agentsFileIn(project.boundary.home), ...others];
    return this.#readAll(files, homeLocations(project, "rules"), { scope: undefined, within: undefined });
  }

  /** Only Claude Code looks above the repository. A folder such as /tmp may hold another user's file. */
  #above(): InstructionFile[][] {
    const { project } = this;
    const applies = ({ agent, path }: Location) =>
      agent === "claude" && [0, process.getuid?.()].includes(entryAt(path)?.uid);
    const folders = foldersDownTo(project.boundary.root, "/").slice(1, -1);
    return folders.map((folder) => {
      const of = (kind: "instructions" | "rules") => folderLocations(project, kind, folder).filter(applies);
      return this.#readAll(of("instructions"), of("rules"), { scope: folder, within: [folder] });
    });
  }

  #readAll(files: Pick<Source, "path" | "agent">[], ruleFolders: Location[], place: Pick<Source, "scope" | "within">) {
    const rules = ruleFolders.flatMap(({ path: folder, agent }) => {
      try {
        const listed = listMarkdownFiles(folder, this.project.boundary, { nested: true, followLinks: true });
        return listed.map(({ path }) => ({ path, agent, isRule: true }));
      } catch (error) {
        this.#complain(folder, `It was not read: ${messageOf(error)}`);
        return [];
      }
    });
    const seen = new Set<string>();
    return [...files, ...rules].flatMap((file) => {
      // The person's own files are found again when their home folder is above the project, or is the project.
      if (!place.scope) this.#ownPaths.add(realPath(file.path));
      else if (this.#ownPaths.has(realPath(file.path))) return [];
      const override = files.find(({ path }) => path === file.path.replace(/AGENTS\.md$/, "AGENTS.override.md"));
      if (!override || override === file || statSync(override.path).size === 0)
        return this.#readWithImports({ ...file, ...place }, seen);
      this.#entry(file.path).note = `replaced by ${basename(override.path)}`;
      return [];
    });
  }

  /** The file, then what it imports, the nearest first. So each is reached by its shortest way. */
  #readWithImports(first: Source, seen: Set<string>): InstructionFile[] {
    const queue = [first];
    const files: InstructionFile[] = [];
    for (const source of queue) {
      // What a rule imports applies only with that rule, so another file may import it too.
      const keyWith = (rule: Source["rule"]) => JSON.stringify([realPath(source.path), rule?.path]);
      if (source.importedBy && seen.has(keyWith(source.rule))) continue;
      const { file, imports = [] } = this.#read(source) ?? {};
      if (file) files.push(file);
      seen.add(keyWith((file ?? source).rule));
      queue.push(...imports);
    }
    return files;
  }

  #read(source: Source): { file: InstructionFile; imports: Source[] } | undefined {
    const { path, within, importedBy, depth = 0 } = source;
    const { boundary } = this.project;
    try {
      if (basename(path) === "MEMORY.md" && !within && !importedBy && isHidden(boundary, realPath(path))) {
        this.#entry(path).note = "not sent, since its folder is hidden: add that to sandbox.reveal";
        return undefined;
      }
      const excludedBy = this.#excludedBy(source);
      if (excludedBy) {
        this.#entry(path).note = `left out by claudeMdExcludes in ${excludedBy.path}`;
        return undefined;
      }
      if (this.#count === MAX_FILES) return undefined;
      if (++this.#count === MAX_FILES) throw new Error(`Only ${MAX_FILES} instruction files are read. Remove some.`);
      if (depth > MAX_IMPORT_DEPTH) throw new Error(`Imports go at most ${MAX_IMPORT_DEPTH} files deep.`);
      // The person's own config.toml is hidden if it holds a key. Only its instructions are sent.
      const real = isConfig(source) && !within ? realPath(path) : sendablePath(path, boundary, within);

      const { text, rule, imports } = this.#parse(this.#textOf(path, real), source);
      if (!text) return undefined;
      const note = [importedBy && `imported by ${basename(importedBy)}`, rule && `for ${rule.patterns.join(", ")}`];
      Object.assign(this.#entry(path), { loaded: 1, note: note.filter(Boolean).join(", ") || undefined });
      if (imports.length > MAX_MENTIONS) this.#complain(path, `Only its first ${MAX_MENTIONS} @ words were looked up.`);
      const next = { ...source, rule, isRule: false, importedBy: path, depth: depth + 1 };
      const targets = imports.slice(0, MAX_MENTIONS).flatMap((name) => this.#findImport(name, path, real) ?? []);
      return { file: { ...source, text, rule }, imports: targets.map((path) => ({ ...next, path })) };
    } catch (error) {
      this.#complain(path, `It was not read${importedBy ? ` for ${importedBy}` : ""}: ${messageOf(error)}`);
      return undefined;
    }
  }

  #textOf(path: string, real: string): string {
    using file = openReal(real);
    const bytes = file.readAt(0, Math.min(Number(file.stats.size), MAX_BYTES));
    if (bytes.includes(0)) throw new Error("It is not UTF-8 text. Save it as UTF-8.");
    // Instructions with a damaged character are better than none. A file that was cut may end within a character.
    if (bytes.length < MAX_BYTES && !isUtf8(bytes))
      this.#complain(path, "It has characters that could not be read. Save it as UTF-8.");
    return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n").trim();
  }

  #parse(written: string, source: Source) {
    const { path, scope, agent, rule, isRule } = source;
    if (isConfig(source)) {
      const text = written.includes("developer_instructions") ? syntax().developerInstructions(written) : "";
      return { text, rule, imports: [] };
    }
    const isMarkdown = /\.(md|mdx|mdc|markdown)$/i.test(path);
    if (!isRule && !(isMarkdown && /@|<!--/.test(written))) return { text: written, rule, imports: [] };
    const { body, patterns, problem } = isRule ? syntax().parseRule(written) : { body: written, patterns: [] };
    if (problem) this.#complain(path, problem);
    const matches = syntax().pathMatcher(patterns, scope ?? this.project.boundary.root);
    // Claude Code keeps comments from the model, so its files use them for notes to people.
    const text = agent === "claude" ? syntax().withoutComments(body) : body;
    return { text, rule: patterns.length > 0 ? { path, patterns, matches } : rule, imports: syntax().importsIn(text) };
  }

  /** Any other `@word`, such as a package or a person, is only text. */
  #findImport(name: string, importer: string, real: string): string | undefined {
    const target = [importer, real].map((from) => resolve(dirname(from), expandTilde(name))).find(isFile);
    if (!target && /\.md$/i.test(name)) this.#entry(importer).problems.push(`Its import @${name} does not exist.`);
    return target;
  }

  #entry = (path: string): FoundFile =>
    this.found.getOrInsert(path, { path, kind: "instruction file", loaded: 0, problems: [] });

  #complain(path: string, problem: string) {
    const { problems } = this.#entry(path);
    if (problems.includes(problem)) return;
    problems.push(problem);
    this.warn?.(`${path}: ${problem}`);
  }
}

const isConfig = ({ path, importedBy }: Source) => path.endsWith(".toml") && !importedBy;

const agentsFileIn = (folder: string) =>
  [{ path: join(folder, "AGENTS.md") }].filter(({ path }) => entryAt(path) !== undefined);
