/** Probing is all system calls, so only more threads make it faster. */
import { availableParallelism } from "node:os";
import { type Probe, probe } from "./stats.ts";

/** Below this, starting a thread costs more than it saves. */
const NAMES_PER_THREAD = 4_000;
const MAX_THREADS = 8;

/** An entry point of the build, by its path from the project's root. */
const WORKER = "./src/features/undo/snapshots/probe-worker.ts";

export class Probers implements Disposable {
  readonly #workers: Worker[] = [];

  /** Each probe's digest. `names` is about how many they hold in all. One call at a time. */
  async digests(probes: Probe[], names: number): Promise<string[]> {
    const threads = Math.min(Math.floor(names / NAMES_PER_THREAD), availableParallelism(), MAX_THREADS);
    if (threads < 2) return probes.map(probe);
    // Dealt out like cards, since large folders tend to be neighbours.
    const hands = Array.from({ length: threads }, (_, hand) => probes.filter((_, at) => at % threads === hand));
    const answers = await Promise.all(hands.map((hand, thread) => this.#ask(thread, hand)));
    return probes.map((_, at) => answers[at % threads]?.[Math.floor(at / threads)] ?? "");
  }

  #ask(thread: number, probes: Probe[]): Promise<string[]> {
    this.#workers[thread] ??= new Worker(WORKER);
    const worker = this.#workers[thread];
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(probes);
    });
  }

  [Symbol.dispose]() {
    for (const worker of this.#workers.splice(0)) worker.terminate();
  }
}
