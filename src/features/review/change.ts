/** Finds the change to review, and decides which of its files the model is shown. */

import { basename, resolve } from "node:path";
import { entryAt, isFolder } from "../../lib/paths.ts";
import { rebuiltPart } from "../../lib/rebuilt.ts";
import { isSourceCode } from "../../lib/source-code.ts";
import type { FileChange } from "../../protocol/changes.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { findRun } from "../../runtime/liveness.ts";
import type { MethodContext } from "../../runtime/method.ts";
import { boundaryAt, projectContextAt } from "../../runtime/project.ts";
import { learnSecrets } from "../../runtime/secrets.ts";
import { assertKeepsPolicy } from "../../runtime/start.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { loadChangeSets } from "../undo/index.ts";
import { gitChanges, UNREADABLE } from "../workspace/index.ts";
import { commitOf, fieldsOf, type Git, gitIn, lineOf } from "../worktrees/index.ts";
import type { LeftOut, Target } from "./schemas.ts";

export interface Change {
  /** As in "Review the uncommitted work". */
  title: string;
  /** What it was meant to do: the commit's message, or the run's request. */
  intent?: string;
  root: string;
  files: FileChange[];
  leftOut: LeftOut[];
  incomplete: boolean;
  /** For a change in the past, whose files may be different now. */
  past?: {
    /** Whether `read`, and not the working tree, knows this path. */
    covers(path: string): boolean;
    read(path: string): Promise<string | undefined>;
  };
}

export const NO_ROOM = "past the size limit of one review";
const TOO_LARGE = "too large";
const BINARY = "binary, or too large to compare";

export async function findChange(cwd: string, target: Target, context: MethodContext): Promise<Change> {
  const { services } = context;
  const folder = target.runId ? findRun(services, target.runId).workspaceRoot : cwd;
  const project = projectContextAt(folder, services);
  // So that a value from a .env file is masked where the change has copied it.
  await learnSecrets(project);
  const change = target.runId ? await changeOfRun(target.runId, context) : await changeInGit(folder, target, context);

  const { git, root } = project.boundary;
  // A change must not be able to exempt itself from its review.
  const hasOwnMarks = change.files.some(({ path }) => basename(path) === ".gitattributes");
  const marked = new Set(git && !hasOwnMarks ? await markedAsGenerated(gitIn(root, services), change.files) : []);
  const files: FileChange[] = [];
  for (const file of change.files) {
    const reason = await whyLeftOut(file, root, marked);
    if ((reason === BINARY || reason === TOO_LARGE) && isSourceCode(file.path)) change.incomplete = true;
    if (reason) change.leftOut.push({ path: file.path, reason });
    else files.push(file);
  }
  return { ...change, files };
}

async function changeInGit(cwd: string, { base, commit }: Target, { services, connection }: MethodContext) {
  const { root, git: repository } = boundaryAt(cwd, services);
  if (!repository) throw invalidRequest(`${root} is not in a git repository. Here only --run <id> can be reviewed.`);
  const git = gitIn(root, services);
  async function compare(title: string, range = {}): Promise<Change> {
    const { files, truncated } = await gitChanges(root, services, connection.signal, range);
    // The last patch stops in the middle.
    const cut = truncated && files.findLast(({ patch }) => patch);
    if (cut) cut.patch = null;
    return { title, root, files, leftOut: [], incomplete: truncated };
  }

  if (base) {
    const from = await lineOf(git, ["merge-base", await findCommit(git, base), "HEAD"], { allowed: [1] });
    if (!from) throw invalidRequest(`${base} and HEAD have no commit in common. ${DEEPEN}`);
    return compare(`the changes since ${base}`, { from });
  }
  if (!commit) return compare("the uncommitted work");

  const to = await findCommit(git, commit);
  // From the object itself: to other commands, the oldest commit of a shallow clone seems to have no parent.
  const [header = "", message = ""] = (await lineOf(git, ["cat-file", "commit", to])).split(/\n\n(.*)/s);
  const parent = /^parent (\w+)$/m.exec(header)?.[1];
  if (parent && !(await commitOf(git, parent))) throw invalidRequest(`The parent of ${commit} is missing. ${DEEPEN}`);
  const from = parent ?? (await lineOf(git, ["hash-object", "-t", "tree", "--stdin"]));
  async function read(path: string) {
    const { code, output } = await git(["cat-file", "blob", `${to}:${path}`], { allowed: [128] });
    return code === 0 ? output : undefined;
  }
  const change = await compare(`commit ${to.slice(0, 10)}`, { from, to });
  return { ...change, intent: message, past: { covers: () => true, read } };
}

const DEEPEN = "If this is a shallow clone, run `git fetch --unshallow`.";

async function findCommit(git: Git, ref: string): Promise<string> {
  // No ref starts with a dash, and git would take it for an option.
  const id = ref.startsWith("-") ? undefined : await commitOf(git, ref);
  // For a range, git gives more than an id.
  if (id && /^\w+$/.test(id)) return id;
  throw invalidRequest(`${ref} names no commit here. Give one branch, tag or commit, and fetch it first if need be.`);
}

async function changeOfRun(runId: string, { services, connection }: MethodContext): Promise<Change> {
  const { goal, endedAt } = findRun(services, runId);
  if (!endedAt) throw invalidRequest(`${runId} is still live. Review it when it has ended.`);
  assertKeepsPolicy(runId, services.store.runs.inputs(runId).config, connection.host);
  const { diffOfRun, textAfterRun } = await loadChangeSets();
  const { root, files, notCovered } = await diffOfRun(services, runId, connection.signal);
  const gaps = notCovered.filter(({ reason }) => reason !== "git");
  const paths = new Set(files.flatMap(({ path, from }) => (from ? [path, from] : path)));
  return {
    title: `the change of ${runId}`,
    intent: goal,
    root,
    files: files.filter(({ path }) => !path.endsWith("/")),
    leftOut: gaps.map(({ subject }) => ({ path: subject, reason: "not recorded" })),
    incomplete: gaps.some(({ reason }) => reason === "unrecorded"),
    past: { covers: (path) => paths.has(path), read: async (path) => textAfterRun(services, runId, path) },
  };
}

/** It takes the run's own boundary, which may hide more than the project's does. */
export function withoutPrivate(change: Change, boundary: Boundary): Change {
  const { shown = [], withheld = [] } = Object.groupBy(change.files, ({ path, from }) =>
    isPrivate(boundary, path) || (from && isPrivate(boundary, from)) ? "withheld" : "shown",
  );
  const leftOut = [...withheld.map(({ path }) => ({ path, reason: "may hold secrets" })), ...change.leftOut];
  return { ...change, files: shown, leftOut };
}

/** `path` is from the root. */
export const isPrivate = (boundary: Boundary, path: string) => isHidden(boundary, resolve(boundary.root, path));

const MAX_PATCH_CHARS = 500_000;
const LOCK_FILE =
  /\.(lockb?|lockfile)$|[-.]lock\.(json|ya?ml|hcl)$|^(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)$/;
const GENERATED_NAME = /\.min\.(m?js|css)$|\.(m?js|css)\.map$/;
/** As a comment that opens a line. Code that only mentions these words is not generated. */
const GENERATED_MARK = /^\W{1,8}(@generated\b|(code )?generated (by|from)\b.*\bdo not edit\b)/im;

async function whyLeftOut({ path, patch, status }: FileChange, root: string, marked: Set<string>) {
  if (patch === UNREADABLE) return "hidden, or cannot be read";
  if (LOCK_FILE.test(basename(path))) return "lock file";
  const hasMarkIn = (lines: RegExp) => patch?.match(lines)?.some((line) => GENERATED_MARK.test(line.slice(1)));
  const gainsMark = status !== "added" && hasMarkIn(/^\+.*/gm) && !hasMarkIn(/^-.*/gm);
  const isGenerated =
    marked.has(path) ||
    GENERATED_NAME.test(path) ||
    rebuiltPart(path, () => false) ||
    (!gainsMark && GENERATED_MARK.test(await startOf(resolve(root, path))));
  if (isGenerated) return "generated";
  if (patch === null) return NO_ROOM;
  if (/^Binary files\b/m.test(patch)) return BINARY;
  if (/^[+-]Subproject commit \w+$/m.test(patch) && isFolder(resolve(root, path))) return "another repository";
  return patch.length > MAX_PATCH_CHARS ? TOO_LARGE : undefined;
}

async function startOf(path: string): Promise<string> {
  if (!entryAt(path)?.isFile()) return "";
  const start = Bun.file(path).slice(0, 500);
  return start.text().catch(() => "");
}

/** The paths that .gitattributes marks, as it does for GitHub. */
async function markedAsGenerated(git: Git, files: FileChange[]): Promise<string[]> {
  const input = files.flatMap(({ path }) => (path.startsWith("/") ? [] : `${path}\0`)).join("");
  // A run may have changed a path that git refuses to look up, such as one in a submodule.
  const { output } = await git(["check-attr", "-z", "--stdin", "linguist-generated"], { input, allowed: [128] });
  // Each answer is a path, the attribute's name and its value.
  return fieldsOf(output).filter((_, at, fields) => at % 3 === 0 && /^(set|true)$/.test(fields[at + 2] ?? ""));
}
