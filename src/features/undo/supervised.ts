/** Records what the supervisor tells of one command. The call waits meanwhile, so the old content is still there. */
import type { Stats } from "node:fs";
import { join } from "node:path";
import { entriesIn, entryAt } from "../../lib/paths.ts";
import { pacer } from "../../lib/wait.ts";
import type { FileChange as Told } from "../../sandbox/supervision.ts";
import type { Ledger } from "./ledger.ts";
import { CALL_MS, type OpenFiles } from "./open-files.ts";
import type { Change, Covered } from "./snapshots/entry.ts";
import { identityAt } from "./snapshots/look.ts";
import type { Gap } from "./snapshots/schemas.ts";

/** A removal or a rename that has been let through, and may yet fail. */
class Departure implements Disposable {
  readonly hashes: string[] = [];
  /** The hashes of large files that were linked into the store for it. */
  readonly linked: string[] = [];
  readonly ifDone: (() => unknown)[] = [];
  /** After the rest, since in a swap each path is both left and reached. */
  readonly arrivals: (() => unknown)[] = [];
  readonly ifFailed: (() => unknown)[] = [];
  /** What it takes from the paths that held something before the run. */
  readonly losses: Change<Covered>[] = [];
  /** Set once it has been seen not to happen in time. If the path goes after that, someone else may have taken it. */
  readonly flags: { isUncertain?: true } = {};
  letThroughAt = Infinity;
  readonly #identity: string | undefined;
  readonly #held: Disposable;

  constructor(
    readonly path: string,
    stats: Stats,
    { keeper }: Ledger,
  ) {
    this.#identity = identityAt(stats);
    this.#held = keeper.holding(this.hashes);
  }

  [Symbol.dispose]() {
    this.#held[Symbol.dispose]();
  }

  isDone(): boolean {
    const isLate = Date.now() - this.letThroughAt > CALL_MS;
    const isGone = identityAt(entryAt(this.path)) !== this.#identity;
    if (isLate && !isGone) this.flags.isUncertain = true;
    return isGone;
  }
}

export class SupervisedCommand {
  #departure: Departure | undefined;
  #latest: { path: string; from: string | undefined } | undefined;
  /** The paths of the latest call. */
  #written: string[] = [];
  /** The latest new name. By the next call or check it is mostly closed, and then it need not be watched. */
  #created: string | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly files: OpenFiles,
  ) {}

  async onChange({ kind, path, from }: Told, otherNames: string[] = []) {
    // A swap is told as a rename each way, before either is made.
    const isSwap = from !== undefined && this.#latest?.from === path && this.#latest.path === from;
    this.#latest = isSwap ? undefined : { path, from };
    await this.#takeCreated();
    // A call that is told afterwards may be one of many since the last, so a name that is back proves nothing.
    if (kind === "create" || kind === "skipped") await this.#checkDeparture(path);
    else await this.#conclude();
    for (const written of this.#written.splice(0)) await this.files.wasMade(written);

    if (kind === "skipped") return this.ledger.gap("rebuilt", path);
    if (kind === "remove" || kind === "rename") return this.#willLeave(from ?? path, from && path, isSwap);
    for (const name of [path, ...otherNames]) {
      const gap = this.ledger.whyNot(name);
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
    await this.#checkDeparture();
  }

  async end() {
    await this.#takeCreated();
    await this.#conclude();
    await this.files.writerEnded(this);
  }

  get isAwaitingDeparture() {
    return this.#departure !== undefined;
  }

  async #takeCreated() {
    const path = this.#created;
    this.#created = undefined;
    if (path === undefined) return;
    await this.files.didOpen(path, undefined, this);
    this.#written.push(path);
  }

  async #checkDeparture(created?: string) {
    const departure = this.#departure;
    if (departure && (departure.path === created || departure.isDone())) await this.#conclude(true);
  }

  async #conclude(isDone = this.#departure?.isDone()) {
    using departure = this.#departure;
    this.#departure = undefined;
    if (!departure) return;
    for (const step of isDone ? [...departure.ifDone, ...departure.arrivals] : departure.ifFailed) await step();
    // A second name would stop gzip and others from touching the file.
    if (!isDone) for (const hash of departure.linked) this.ledger.snapshots.objects.remove(hash);
  }

  #gap = ({ reason, subject }: Gap) => this.ledger.gap(reason, subject);

  async #willLeave(from: string, to: string | undefined, mayBeSwap: boolean) {
    const [source, target] = [entryAt(from), to === undefined ? undefined : entryAt(to)];
    const gap = this.ledger.whyNot(from);
    if (!source) return gap?.reason === "unreadable" ? this.#gap(gap) : undefined;
    if (identityAt(target) === identityAt(source)) return;
    const isSwap = mayBeSwap && !!target;
    // These fail. `mv a folder` tries the first before it looks.
    if (!isSwap && target && target.isDirectory() !== source.isDirectory()) return;
    if (!isSwap && source.isDirectory() && entriesIn(to ?? from).length > 0) return;

    const departure = new Departure(from, source, this.ledger);
    this.#departure = departure;
    const pace = pacer();
    await this.#willMove(from, to, departure, pace);
    if (to !== undefined && isSwap) await this.#willMove(to, from, departure, pace);
    else if (to !== undefined && target && !this.ledger.whyNot(to)) {
      const { entry } = await this.#keep(to, false, departure, from);
      departure.ifDone.push(() => this.ledger.record(to, entry, undefined, departure.flags));
    }
    this.ledger.writeAhead(departure.losses);
    departure.letThroughAt = Date.now();
  }

  async #willMove(from: string, to: string | undefined, departure: Departure, pace: () => Promise<void>) {
    const { ledger, files } = this;
    const [fromGap, toGap] = [ledger.whyNot(from), to === undefined ? undefined : ledger.whyNot(to)];
    const staysAt = toGap ? undefined : to;
    if (toGap && toGap.reason !== "outside") departure.ifDone.push(() => this.#gap(toGap));
    if (fromGap) {
      const { reason, subject } = fromGap;
      // What the run itself made there is no loss, as when it clones a template and throws the history away.
      const isOutside = reason === "outside";
      const isLost = isOutside
        ? to === undefined && ledger.isOlderFile(from)
        : reason !== "git" || ledger.isOlder(from);
      const why = isOutside ? "lost_outside" : reason === "git" ? "repository" : reason;
      if (isLost) departure.ifDone.push(() => ledger.gap(why, subject));
      if (staysAt) departure.arrivals.push(() => this.#didArrive(staysAt, pace));
      return;
    }

    const { entry, writers } = await this.#keep(from, !!staysAt, departure);
    departure.ifDone.push(() =>
      entry ? ledger.record(from, entry, undefined, departure.flags) : ledger.gap("special", from),
    );
    departure.arrivals.push(async () => {
      if (!entry || !staysAt) return;
      ledger.record(staysAt, undefined, entry, departure.flags);
      for (const writer of writers) await files.didOpen(staysAt, entry, writer);
    });
    await pace();
    if (to === undefined || entry?.kind !== "folder") return;
    for (const { name } of entriesIn(from)) await this.#willMove(join(from, name), join(to, name), departure, pace);
  }

  /** A large file that only changes its name need not be kept: undo can move it back. */
  async #keep(path: string, stays: boolean, departure: Departure, replacedBy?: string) {
    const writers = await this.files.settle(path);
    const seen = this.ledger.look(path);
    const { entry } = seen;
    for (const writer of writers) departure.ifFailed.push(() => this.files.didOpen(path, entry, writer));
    if (entry && this.ledger.isOriginal(path, entry)) {
      const after = replacedBy === undefined ? undefined : this.ledger.look(replacedBy).entry;
      departure.losses.push({ path, before: entry, after });
    }
    if (entry?.kind === "file") {
      departure.hashes.push(entry.hash);
      const way = await this.ledger.keepBefore(path, seen, stays ? [] : ["link", "clone"]);
      if (way === "link") departure.linked.push(entry.hash);
    }
    return { entry, writers };
  }

  /** It came from where nothing is recorded. If it is older than the run, this may be its only copy. */
  async #didArrive(path: string, pace: () => Promise<void>) {
    const { ledger } = this;
    const gap = ledger.whyNot(path);
    if (gap) return this.#gap(gap);
    if (ledger.isMovedIn(path)) ledger.gap("moved_in", path);
    else await this.files.didOpen(path, undefined, this);
    await pace();
    for (const { name } of entriesIn(path)) await this.#didArrive(join(path, name), pace);
  }
}
