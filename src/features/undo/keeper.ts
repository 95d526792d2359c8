/** Puts content in the store for one run, and holds the store to `undo.keepMegabytes` meanwhile. */
import type { Run } from "../../runtime/feature.ts";
import type { UndoSettings } from "./snapshots/coverage.ts";
import type { FileEntry } from "./snapshots/entry.ts";
import type { KeepBy } from "./snapshots/objects.ts";
import { capacityOf, prune } from "./snapshots/prune.ts";
import type { Snapshots } from "./snapshots/store.ts";

const [PAGE_BYTES, MAX_LOG_PAGES] = [4_096, 8_000];

export class Keeper {
  /** Each gives the hashes that no stored change refers to yet. */
  readonly inUse = new Set<() => Iterable<string>>();
  readonly #capacity: number;
  /** Since the last pruning that made no room. Until there is more, another would make none either. */
  #addedBytes = Infinity;
  readonly #results = new Set<string>();
  #resultBytes = 0;

  constructor(
    private readonly run: Run,
    private readonly snapshots: Snapshots,
    private readonly settings: UndoSettings,
    private readonly flush: () => void,
  ) {
    this.#capacity = capacityOf(settings);
    // The database's log counts too. Each time that it is emptied costs a sync, so it may grow where there is room.
    const logPages = Math.ceil(Math.min(this.#capacity / 30 / PAGE_BYTES, MAX_LOG_PAGES));
    snapshots.sql.all(`PRAGMA wal_autocheckpoint = ${logPages}`);
    snapshots.sql.all(`PRAGMA journal_size_limit = ${logPages * PAGE_BYTES}`);
  }

  #fits = (bytes: number) => this.snapshots.objects.bytes + bytes <= this.#capacity;

  async #makeRoom(wantedBytes: number): Promise<boolean> {
    if (!this.#fits(wantedBytes) && wantedBytes < this.#capacity && this.#addedBytes > this.#capacity / 100) {
      this.flush();
      const inUse = [...this.inUse].flatMap((hashes) => [...hashes()]);
      await prune(this.run.services, this.snapshots, this.settings, {
        asker: { runId: this.run.runId, wantedBytes, inUse },
      });
      this.snapshots.objects.measureAgain();
      this.#addedBytes = this.#fits(wantedBytes) ? Infinity : 0;
    }
    return this.#fits(wantedBytes);
  }

  /** Where there is no room, undo finds the content missing and says so. */
  async keepBytes(hash: string, bytes: Buffer) {
    const { objects } = this.snapshots;
    if (!this.#fits(bytes.length) && !objects.hasHash(hash) && !(await this.#makeRoom(bytes.length))) return;
    this.#addedBytes += bytes.length;
    objects.put(hash, bytes);
    if (objects.isDue) this.flush();
  }

  /** What a run leaves is also on disk. It is kept for the diff, and must not crowd out what the run destroys. */
  async keepResult(hash: string, bytes: Buffer) {
    if (this.#resultBytes + bytes.length > this.#capacity / 4) return;
    if (!this.#results.has(hash)) this.#resultBytes += bytes.length;
    this.#results.add(hash);
    await this.keepBytes(hash, bytes);
  }

  /** For a file that was not read. Gives the way that it was kept in, if it was kept just now. */
  async keepFile(path: string, entry: FileEntry, ways: KeepBy[]): Promise<KeepBy | undefined> {
    const { objects } = this.snapshots;
    if (entry.size >= this.#capacity || objects.has(entry)) return undefined;
    // Tried first, since older runs must not be pruned for a file that there is no cheap way to keep.
    const way = objects.putFile(path, entry, ways);
    if (!way) return undefined;
    this.#addedBytes += entry.size;
    using _held = this.holding([entry.hash]);
    if (await this.#makeRoom(0)) return way;
    objects.remove(entry.hash);
    return undefined;
  }

  holding(hashes: Iterable<string>): Disposable {
    const give = () => hashes;
    this.inUse.add(give);
    return { [Symbol.dispose]: () => void this.inUse.delete(give) };
  }
}
