/** Handles the supervisor's reports on one command: asks the git guard, passes changes on, and collects refusals. */

import { basename } from "node:path";
import type { Env } from "../lib/home.ts";
import { isWithin, isWithinAny } from "../lib/paths.ts";
import { ALWAYS_REBUILT } from "../lib/rebuilt.ts";
import { noteMadeFile } from "../lib/redaction/secret-names.ts";
import type { Boundary } from "../protocol/run-config.ts";
import type { GitGuard, GuardRefusal } from "./git/guard.ts";
import type { GitLayout } from "./git/guarded-paths.ts";
import { workspacesOf } from "./git/workspace.ts";
import { HardLinks } from "./hard-links.ts";
import { findSandbox } from "./platform/find.ts";
import { type Attempt, PROCEED, type Report, type SupervisorAnswer } from "./platform/process.ts";

/** A command can cause any number of refusals. Nobody reads more than this. */
const MAX_KEPT = 200;

/**
 * Paths are real, and never inside a `.git`. `create` and `skipped` are reported just after the call. For the others
 * the call waits, and may still fail. Outside the workspaces only `remove` and `rename` are reported.
 */
export interface SupervisedChange {
  kind: "create" | "write" | "remove" | "rename" | "mode" | "skipped";
  path: string;
  /** The source of a rename. Either end may lie anywhere. */
  from?: string;
}

export interface Watch {
  /** Below a folder of one of these names, only a write or a mode of a file with several links is reported. */
  skip: string[];
  /** If it throws, the call fails. */
  onChange(change: SupervisedChange): void | Promise<void>;
}

/** What the sandbox has stopped or seen. */
export interface Findings {
  refused: Attempt[];
  guarded: GuardRefusal[];
  /** Those of the policy's `programs` that were started. */
  programs: string[];
  /** The names of processes that were killed because their shell had exited. */
  leftovers: string[];
  /** Set when a change of a file's owner was left out. */
  keptOwners?: true;
}

const noFindings = (): Findings => ({ refused: [], guarded: [], programs: [], leftovers: [] });

const KINDS: Partial<Record<Attempt["what"], SupervisedChange["kind"]>> = {
  write: "write",
  append: "write",
  remove: "remove",
  rename: "rename",
  mode: "mode",
};

interface SupervisionOptions {
  boundary: Boundary;
  layout: GitLayout | undefined;
  temp: string;
  watch: Watch | undefined;
  proxy: ((sourcePort: number) => Promise<number>) | undefined;
  onRepair(note: string): void;
}

export class Supervision {
  #findings = noFindings();
  #guard: GitGuard | undefined;
  readonly #seen = new Set<string>();
  readonly #roots: string[];

  constructor(private readonly options: SupervisionOptions) {
    this.#roots = workspacesOf(options.boundary).map(({ root }) => root);
  }

  /** What has been found since this was last asked. */
  take = (): Findings => {
    const findings = this.#findings;
    this.#findings = noFindings();
    return findings;
  };

  #keep<Item>(list: Item[], item: Item) {
    const key = JSON.stringify(item);
    if (list.length >= MAX_KEPT || this.#seen.has(key)) return;
    this.#seen.add(key);
    list.push(item);
  }

  onReport = async (report: Report): Promise<SupervisorAnswer> => {
    if (report.verb === "ask") return this.#answer(report);
    if (report.verb === "refused") this.#keep(this.#findings.refused, report);
    if (report.verb === "ran") this.#keep(this.#findings.programs, report.what);
    if (report.verb === "left") this.#findings.leftovers.push(report.what);
    if (report.verb === "kept") this.#findings.keptOwners = true;
    if (report.verb === "made") await this.#reportChange({ kind: "create", path: report.path });
    if (report.verb === "skipped") await this.#reportChange({ kind: "skipped", path: report.path });
    return PROCEED;
  };

  async #answer(attempt: Attempt): Promise<SupervisorAnswer> {
    const { what, path, other } = attempt;
    if (what === "proxy") return `${(await this.options.proxy?.(Number(path))) ?? 0}`;
    const answer = (await this.#loadGuard(attempt))?.decide(attempt) ?? PROCEED;
    const kind = KINDS[what];
    if (answer === PROCEED && kind) await this.#reportChange({ kind, path, ...(kind === "rename" && { from: other }) });
    return answer;
  }

  /** Most commands never come near a guarded path. */
  async #loadGuard({ what, path, other }: Attempt): Promise<GitGuard | undefined> {
    const { layout, temp, onRepair } = this.options;
    const paths = what === "rename" || what === "link" ? [path, other] : [path];
    if (!layout || !paths.some((at) => layout.roleOf(at).role || layout.holdsNestedFolders(at))) return undefined;
    const { GitGuard } = await import("./git/guard.ts");
    this.#guard ??= new GitGuard(layout, temp, (refusal) => this.#keep(this.#findings.guarded, refusal), onRepair);
    return this.#guard;
  }

  async #reportChange(change: SupervisedChange) {
    const { kind, path, from = path } = change;
    const { watch, layout } = this.options;
    const isInGitDir = (at: string) => {
      const root = this.#roots.find((folder) => isWithin(at, folder)) ?? "";
      return basename(at) !== ".git" && (at.includes("/.git/", root.length) || isWithinAny(at, layout?.gitDirs ?? []));
    };
    if (!watch || (isInGitDir(path) && isInGitDir(from))) return;
    if (kind === "remove" || kind === "rename" || isWithinAny(path, this.#roots)) await watch.onChange(change);
  }

  /** Call once the command is gone. */
  end = () => this.#guard?.end();
}

/** Whether the changes of a command or a program with that scope are reported. */
export const isSupervised = async (scope: string, { env }: { env: Env }) =>
  scope === "read" || (scope === "workspace" && (await findSandbox(env)).supervises);

/** `otherNames` are the hard links that a write or a mode change reaches too. */
export type ChangeListener = (change: SupervisedChange, otherNames?: string[]) => Promise<void>;

/** Even with no listener, it keeps a write from reaching a hard link outside the workspace. */
export function watchFor(boundary: Boundary, onChange?: ChangeListener): Watch {
  const links = new HardLinks(boundary);
  return {
    skip: ALWAYS_REBUILT,
    async onChange(change) {
      const { kind, path, from } = change;
      if (kind === "create") links.noteCreated(path);
      if (kind === "create" || kind === "rename") noteMadeFile(path);
      if (from) links.noteRenamed(from, path);
      const names = kind === "write" || kind === "mode" ? await links.separate(path) : [];
      await onChange?.(change, names.slice(1));
    },
  };
}
