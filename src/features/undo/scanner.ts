/** For work that no supervisor tells of. A scan shows what changed meanwhile but not who did it, so all is uncertain. */
import { join, resolve } from "node:path";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import type { Ledger } from "./ledger.ts";
import { coverageOf } from "./snapshots/coverage.ts";
import { type Change, type Covered, type Entry, identityOf, isSame } from "./snapshots/entry.ts";
import { Tree } from "./snapshots/tree.ts";

const SLOW_MS = 2_000;

export class Scanner implements Disposable {
  readonly #trees = new Map<string, Tree>();
  /** What the run is known to have left, since the last scan. */
  readonly #known = new Map<string, Covered | undefined>();
  #scannedAt = Date.now();

  constructor(
    private readonly ledger: Ledger,
    /** Whether the path is being changed by a call that will itself record it. */
    private readonly isClaimed: (path: string) => boolean,
  ) {}

  async begin() {
    const { run, snapshots, settings, keeper, listeners } = this.ledger;
    const { runId, config, services, signal } = run;
    const text = "Taking a snapshot of the workspace, for undo. Later runs read only what has changed.";
    const slow = setTimeout(() => run.notice("info", "snapshot_slow", text), SLOW_MS);
    using _timer = { [Symbol.dispose]: () => clearTimeout(slow) };
    listeners.add(this.#noteKnown);
    keeper.inUse.add(this.#hashes);
    for (const workspace of workspacesOf(config.sandbox)) {
      const coverage = coverageOf({ ...config.sandbox, ...workspace }, settings, services.env);
      const tree = new Tree(snapshots.objects, coverage, (hash, bytes) => keeper.keepBytes(hash, bytes));
      this.#trees.set(workspace.root, tree);
      const snapshot = await tree.snapshot(snapshots.scans.begin(runId, workspace.root), signal);
      snapshots.scans.keep(runId, workspace.root, snapshot);
    }
  }

  #noteKnown = (path: string, after: Covered | undefined) => void this.#known.set(path, after);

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

  #enter(touched: Change[], byOthers: Map<string, Entry | undefined>) {
    const { ledger } = this;
    const displaced = new Map(touched.flatMap(({ before }) => (before ? [[identityOf(before), before]] : [])));
    for (const { path, after, before: scanned } of touched) {
      const before = this.#known.has(path) ? this.#known.get(path) : scanned;
      if (isSame(before, after) || this.isClaimed(path)) continue;
      if (byOthers.has(path) && isSame(byOthers.get(path), after)) continue;
      if (before?.kind === "uncovered" || after?.kind === "uncovered") {
        const why = [before, after].find((entry) => entry?.kind === "uncovered")?.why ?? "ignored";
        ledger.gap(why === "git" && !after ? "repository" : why, path);
        continue;
      }
      const source = after && displaced.get(identityOf(after));
      const isFromElsewhere = after?.links === 1 && after.bornAt > 0 && (!source || source.kind === "uncovered");
      if (isFromElsewhere && ledger.isMovedIn(path)) ledger.gap("moved_in", path);
      else ledger.record(path, before, after, { isUncertain: true });
    }
  }

  /** What other runs, in any process, are known to have left since that time. */
  #byOtherRuns(since: number) {
    const { runs, changes } = this.ledger.snapshots;
    const theirs = runs.beside(this.ledger.run.runId, since).flatMap(({ runId, root }) =>
      changes
        .of(runId)
        .filter(({ isUncertain, isOpen, undone }) => undone || !(isUncertain || isOpen))
        .map(({ path, before, after, undone }) => [resolve(root, path), undone ? before : after] as const),
    );
    return new Map(theirs);
  }

  [Symbol.dispose]() {
    this.ledger.listeners.delete(this.#noteKnown);
    this.ledger.keeper.inUse.delete(this.#hashes);
    for (const tree of this.#trees.values()) tree[Symbol.dispose]();
  }
}
