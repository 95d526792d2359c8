import { constants, type FSWatcher, openSync, watch, writeSync } from "node:fs";
import { join } from "node:path";
import { autoClose } from "../lib/files/read.ts";

/** Used only where the system has no file watch to spare. */
const FALLBACK_POLL_MS = 250;

/**
 * How processes wake each other with no daemon and no polling: one writes a byte to a file that the others watch.
 * A notification carries no data. It means "check the store", so an extra or merged one does no harm.
 */
export class ChangeNotifier {
  readonly #path: string;
  readonly #listeners = new Set<() => void>();
  #watcher: Pick<FSWatcher, "close"> | undefined;
  #pending: NodeJS.Immediate | undefined;

  constructor(stateDir: string, name: string) {
    this.#path = join(stateDir, `${name}.bell`);
  }

  /** It is sent after the current turn of the event loop, by when the caller's transaction has committed. */
  notify() {
    this.#pending ??= setImmediate(() => this.#send());
  }

  listen(listener: () => void): Disposable {
    this.#listeners.add(listener);
    this.#watcher ??= this.#watch();
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  /** Resolves with the first value that `check` returns, now or after a notification. */
  async until<T>(check: () => T | undefined, signal = new AbortController().signal): Promise<T> {
    let wake = () => {};
    const onWake = () => wake();
    using _listening = this.listen(onWake);
    signal.addEventListener("abort", onWake);
    try {
      for (;;) {
        const found = check();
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
    if (this.#pending) this.#send();
    this.#watcher?.close();
  }

  /** Never held open: macOS tells watchers of a write only when the file is closed. */
  #open() {
    return autoClose(openSync(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600));
  }

  #send() {
    clearImmediate(this.#pending);
    this.#pending = undefined;
    try {
      using file = this.#open();
      writeSync(file.fd, "!", 0);
    } catch {
      // A full disk. The store reports that, and this process's own listeners must still hear of it.
    }
    this.#callListeners();
  }

  #callListeners() {
    for (const listener of [...this.#listeners]) listener();
  }

  #watch(): Pick<FSWatcher, "close"> {
    try {
      using _created = this.#open();
      return watch(this.#path, () => this.#callListeners());
    } catch {
      const timer = setInterval(() => this.#callListeners(), FALLBACK_POLL_MS);
      return { close: () => clearInterval(timer) };
    }
  }
}
