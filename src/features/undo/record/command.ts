/**
 * Records the changes that the supervisor reports for one command. The call waits meanwhile, so the old content is
 * still there.
 */
import type { Stats } from "node:fs";
import { join } from "node:path";
import { entriesIn, entryAt } from "../../../lib/paths.ts";
import { pacer } from "../../../lib/wait.ts";
import type { SupervisedChange } from "../../../sandbox/supervision.ts";
import { identityAt, type PathChange, type RestorableEntry } from "../store/entry.ts";
import type { Gap } from "../store/gaps.ts";
import type { ChangeLog } from "./change-log.ts";
import { CALL_MS, type OpenFiles } from "./open-files.ts";

/** A removal or a rename that has been allowed, and may yet fail. */
class PendingMove implements Disposable {
  readonly hashes: string[] = [];
  /** The hashes of large files that were linked into the store for it. */
  readonly linked: string[] = [];
  readonly ifDone: (() => unknown)[] = [];
  /** After the rest, since in a swap each path is both left and reached. */
  readonly arrivals: (() => unknown)[] = [];
  readonly ifFailed: (() => unknown)[] = [];
  /** What it takes from the paths that held something before the run. */
  readonly losses: PathChange<RestorableEntry>[] = [];
  /** Set if it did not happen in time. If the path disappears after that, someone else may have removed it. */
  readonly flags: { isUncertain?: true } = {};
  allowedAt = Infinity;
  readonly #identity: string | undefined;
  readonly #held: Disposable;

  constructor(
    readonly path: string,
    stats: Stats,
    { content }: ChangeLog,
  ) {
    this.#identity = identityAt(stats);
    this.#held = content.holding(this.hashes);
  }

  [Symbol.dispose]() {
    this.#held[Symbol.dispose]();
  }

  isDone(): boolean {
    const isLate = Date.now() - this.allowedAt > CALL_MS;
    const isGone = identityAt(entryAt(this.path)) !== this.#identity;
    if (isLate && !isGone) this.flags.isUncertain = true;
    return isGone;
  }
}

export class CommandRecorder {
  #move: PendingMove | undefined;
  #latest: { path: string; from: string | undefined } | undefined;
  /** The paths of the latest call. */
  #written: string[] = [];
  /** The latest new name. By the next call or check it is mostly closed, and then it need not be watched. */
  #created: string | undefined;

  constructor(
    private readonly log: ChangeLog,
    private readonly files: OpenFiles,
  ) {}

  async onChange({ kind, path, from }: SupervisedChange, otherNames: string[] = []) {
    // A swap is reported as a rename each way, before either is made.
    const isSwap = from !== undefined && this.#latest?.from === path && this.#latest.path === from;
    this.#latest = isSwap ? undefined : { path, from };
    await this.#takeCreated();
    // A call that is reported afterwards may be one of many since the last, so a name that is back proves nothing.
    if (kind === "create" || kind === "skipped") await this.#checkPendingMove(path);
    else await this.#conclude();
    for (const written of this.#written.splice(0)) await this.files.wasMade(written);

    if (kind === "skipped") return this.log.gap("rebuilt", path);
    if (kind === "remove" || kind === "rename") return this.#willLeave(from ?? path, from && path, isSwap);
    for (const name of [path, ...otherNames]) {
      const gap = this.log.whyNotRecorded(name);
      if (gap) this.#gap(gap);
      else if (kind === "create") this.#created = name;
      else {
        await this.files.willChange(name, this, kind === "write");
        this.#written.push(name);
      }
    }
  }

  /** Records what has become of the latest call. */
  async check() {
    await this.#takeCreated();
    await this.#checkPendingMove();
  }

  async end() {
    await this.#takeCreated();
    await this.#conclude();
    await this.files.writerEnded(this);
  }

  get hasPendingMove() {
    return this.#move !== undefined;
  }

  async #takeCreated() {
    const path = this.#created;
    this.#created = undefined;
    if (path === undefined) return;
    await this.files.didOpen(path, undefined, this);
    this.#written.push(path);
  }

  async #checkPendingMove(created?: string) {
    const move = this.#move;
    if (move && (move.path === created || move.isDone())) await this.#conclude(true);
  }

  async #conclude(isDone = this.#move?.isDone()) {
    using move = this.#move;
    this.#move = undefined;
    if (!move) return;
    for (const step of isDone ? [...move.ifDone, ...move.arrivals] : move.ifFailed) await step();
    // A second name would stop gzip and others from touching the file.
    if (!isDone) for (const hash of move.linked) this.log.snapshots.objects.remove(hash);
  }

  #gap = ({ reason, subject }: Gap) => this.log.gap(reason, subject);

  async #willLeave(from: string, to: string | undefined, mayBeSwap: boolean) {
    const [source, target] = [entryAt(from), to === undefined ? undefined : entryAt(to)];
    const gap = this.log.whyNotRecorded(from);
    if (!source) return gap?.reason === "unreadable" ? this.#gap(gap) : undefined;
    if (identityAt(target) === identityAt(source)) return;
    const isSwap = mayBeSwap && !!target;
    // These fail. `mv a folder` tries the first before it looks.
    if (!isSwap && target && target.isDirectory() !== source.isDirectory()) return;
    if (!isSwap && source.isDirectory() && entriesIn(to ?? from).length > 0) return;

    const move = new PendingMove(from, source, this.log);
    this.#move = move;
    const pace = pacer();
    await this.#willMove(from, to, move, pace);
    if (to !== undefined && isSwap) await this.#willMove(to, from, move, pace);
    else if (to !== undefined && target && !this.log.whyNotRecorded(to)) {
      const { entry } = await this.#keep(to, false, move, from);
      move.ifDone.push(() => this.log.record(to, entry, undefined, move.flags));
    }
    this.log.writeAhead(move.losses);
    move.allowedAt = Date.now();
  }

  async #willMove(from: string, to: string | undefined, move: PendingMove, pace: () => Promise<void>) {
    const { log, files } = this;
    const [fromGap, toGap] = [log.whyNotRecorded(from), to === undefined ? undefined : log.whyNotRecorded(to)];
    const staysAt = toGap ? undefined : to;
    if (toGap && toGap.reason !== "outside") move.ifDone.push(() => this.#gap(toGap));
    if (fromGap) {
      const { reason, subject } = fromGap;
      // What the run itself made there is no loss, as when it clones a template and throws the history away.
      const isOutside = reason === "outside";
      const isLost = isOutside ? to === undefined && log.isOlderFile(from) : reason !== "git" || log.isOlder(from);
      const why = isOutside ? "lost_outside" : reason === "git" ? "repository" : reason;
      if (isLost) move.ifDone.push(() => log.gap(why, subject));
      if (staysAt) move.arrivals.push(() => this.#didArrive(staysAt, pace));
      return;
    }

    const { entry, writers } = await this.#keep(from, !!staysAt, move);
    move.ifDone.push(() => (entry ? log.record(from, entry, undefined, move.flags) : log.gap("special", from)));
    move.arrivals.push(async () => {
      if (!entry || !staysAt) return;
      log.record(staysAt, undefined, entry, move.flags);
      for (const writer of writers) await files.didOpen(staysAt, entry, writer);
    });
    await pace();
    if (to === undefined || entry?.kind !== "folder") return;
    for (const { name } of entriesIn(from)) await this.#willMove(join(from, name), join(to, name), move, pace);
  }

  /** A large file that only changes its name need not be kept: undo can move it back. */
  async #keep(path: string, stays: boolean, move: PendingMove, replacedBy?: string) {
    const writers = await this.files.settle(path);
    const seen = this.log.read(path);
    const { entry } = seen;
    for (const writer of writers) move.ifFailed.push(() => this.files.didOpen(path, entry, writer));
    if (entry && this.log.isOriginal(path, entry)) {
      const after = replacedBy === undefined ? undefined : this.log.read(replacedBy).entry;
      move.losses.push({ path, before: entry, after });
    }
    if (entry?.kind === "file") {
      move.hashes.push(entry.hash);
      const way = await this.log.keepBefore(path, seen, stays ? [] : ["link", "clone"]);
      if (way === "link") move.linked.push(entry.hash);
    }
    return { entry, writers };
  }

  /** It came from where nothing is recorded. If it is older than the run, this may be its only copy. */
  async #didArrive(path: string, pace: () => Promise<void>) {
    const { log } = this;
    const gap = log.whyNotRecorded(path);
    if (gap) return this.#gap(gap);
    if (log.isMovedIn(path)) log.gap("moved_in", path);
    else await this.files.didOpen(path, undefined, this);
    await pace();
    for (const { name } of entriesIn(path)) await this.#didArrive(join(path, name), pace);
  }
}
