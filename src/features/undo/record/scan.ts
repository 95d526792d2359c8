/** Records work that has no supervisor. A scan cannot tell who made a change, so each is uncertain. */
import { join, resolve } from "node:path";
import { workspacesOf } from "../../../sandbox/git/workspace.ts";
import { coverageOf } from "../scan/ignored.ts";
import { ScannedTree } from "../scan/tree.ts";
import { identityOf, isSame, type PathChange, type PathEntry, type RestorableEntry } from "../store/entry.ts";
import type { ChangeLog } from "./change-log.ts";

const SLOW_MS = 2_000;

export class ScanRecorder implements Disposable {
  readonly #trees = new Map<string, ScannedTree>();
  /** What the run is known to have left, since the last scan. */
  readonly #known = new Map<string, RestorableEntry | undefined>();
  #scannedAt = Date.now();

  constructor(
    private readonly log: ChangeLog,
    /** Whether the path is being changed by a call that will itself record it. */
    private readonly isClaimed: (path: string) => boolean,
  ) {}

  async begin() {
    const { run, snapshots, settings, content, listeners } = this.log;
    const { runId, config, services, signal } = run;
    const text = "Taking a snapshot of the workspace, for undo. Later runs read only what has changed.";
    const slow = setTimeout(() => run.notice("info", "snapshot_slow", text), SLOW_MS);
    using _timer = { [Symbol.dispose]: () => clearTimeout(slow) };
    listeners.add(this.#noteKnown);
    content.inUse.add(this.#hashes);
    for (const workspace of workspacesOf(config.sandbox)) {
      const coverage = coverageOf({ ...config.sandbox, ...workspace }, settings, services.env);
      const tree = new ScannedTree(snapshots.objects, coverage, (hash, bytes) => content.keepBytes(hash, bytes));
      this.#trees.set(workspace.root, tree);
      const snapshot = await tree.snapshot(snapshots.scans.begin(runId, workspace.root), signal);
      snapshots.scans.keep(runId, workspace.root, snapshot);
    }
  }

  #noteKnown = (path: string, after: RestorableEntry | undefined) => void this.#known.set(path, after);

  #hashes = () => this.#trees.values().flatMap((tree) => tree.unstoredHashes());

  /** With no work under way since the last scan, what has changed is someone else's. */
  async scan(wasAtWork: boolean) {
    const since = this.#scannedAt;
    this.#scannedAt = Date.now();
    for (const [root, tree] of this.#trees) {
      const touched = (await tree.scan()).map((change) => ({ ...change, path: join(root, change.path) }));
      if (wasAtWork && touched.length > 0) this.#enter(touched, this.#byOtherRuns(since));
    }
    this.#known.clear();
  }

  #enter(touched: PathChange[], byOthers: Map<string, PathEntry | undefined>) {
    const { log } = this;
    const displaced = new Map(touched.flatMap(({ before }) => (before ? [[identityOf(before), before]] : [])));
    for (const { path, after, before: scanned } of touched) {
      const before = this.#known.has(path) ? this.#known.get(path) : scanned;
      if (isSame(before, after) || this.isClaimed(path)) continue;
      if (byOthers.has(path) && isSame(byOthers.get(path), after)) continue;
      if (before?.kind === "uncovered" || after?.kind === "uncovered") {
        const why = [before, after].find((entry) => entry?.kind === "uncovered")?.why ?? "ignored";
        log.gap(why === "git" && !after ? "repository" : why, path);
        continue;
      }
      const source = after && displaced.get(identityOf(after));
      const isFromElsewhere = after?.links === 1 && after.bornAt > 0 && (!source || source.kind === "uncovered");
      if (isFromElsewhere && log.isMovedIn(path)) log.gap("moved_in", path);
      else log.record(path, before, after, { isUncertain: true });
    }
  }

  /** What other runs, in any process, are known to have left since that time. */
  #byOtherRuns(since: number) {
    const { runs, changes } = this.log.snapshots;
    const theirs = runs.beside(this.log.run.runId, since).flatMap(({ runId, root }) =>
      changes
        .of(runId)
        .filter(({ isUncertain, isOpen, undone }) => undone || !(isUncertain || isOpen))
        .map(({ path, before, after, undone }) => [resolve(root, path), undone ? before : after] as const),
    );
    return new Map(theirs);
  }

  [Symbol.dispose]() {
    this.log.listeners.delete(this.#noteKnown);
    this.log.content.inUse.delete(this.#hashes);
    for (const tree of this.#trees.values()) tree[Symbol.dispose]();
  }
}
