import { closeSync, constants, type FSWatcher, openSync, watch, writeSync } from "node:fs";
import { join } from "node:path";

/** Used only where the system has no file watch to spare. */
const FALLBACK_LOOK_MS = 250;

/**
 * How processes wake each other with no daemon and no polling: one writes a byte to a file that the others watch.
 * A ring carries no data. It means "look in the store", so a spurious or merged ring does no harm.
 */
export class ChangeNotifier {
  readonly #path: string;
  readonly #listeners = new Set<() => void>();
  #watcher: Pick<FSWatcher, "close"> | undefined;
  #ringing: NodeJS.Immediate | undefined;

  constructor(stateDir: string, name: string) {
    this.#path = join(stateDir, `${name}.bell`);
  }

  /** Sounds after the current turn of the event loop, by when the caller's transaction has committed. */
  notify() {
    this.#ringing ??= setImmediate(() => this.#sound());
  }

  listen(listener: () => void): Disposable {
    this.#listeners.add(listener);
    this.#watcher ??= this.#watch();
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  /** Resolves with the first thing that `look` finds, now or after a ring. */
  async until<T>(look: () => T | undefined, signal = new AbortController().signal): Promise<T> {
    let wake = () => {};
    const onWake = () => wake();
    using _listening = this.listen(onWake);
    signal.addEventListener("abort", onWake);
    try {
      for (;;) {
        const found = look();
        if (found !== undefined) return found;
        signal.throwIfAborted();
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      signal.removeEventListener("abort", onWake);
    }
  }

  close() {
    this.#listeners.clear();
    if (this.#ringing) this.#sound();
    this.#watcher?.close();
  }

  /** Never held open: macOS tells watchers of a write only when the file is closed. */
  #open() {
    const fd = openSync(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600);
    return { fd, [Symbol.dispose]: () => closeSync(fd) };
  }

  #sound() {
    clearImmediate(this.#ringing);
    this.#ringing = undefined;
    try {
      using file = this.#open();
      writeSync(file.fd, "!", 0);
    } catch {
      // A full disk. The store reports that, and this process's own listeners must still hear of it.
    }
    this.#tell();
  }

  #tell() {
    for (const listener of [...this.#listeners]) listener();
  }

  #watch(): Pick<FSWatcher, "close"> {
    try {
      using _created = this.#open();
      return watch(this.#path, () => this.#tell());
    } catch {
      const timer = setInterval(() => this.#tell(), FALLBACK_LOOK_MS);
      return { close: () => clearInterval(timer) };
    }
  }
}
