/** A file can be made to keep any parser busy, and only another thread can be stopped in the middle. */
import { unlessAborted } from "./wait.ts";

const MAX_GROWTH_BYTES = 1e9;
const MEMORY_CHECK_MS = 50;

let queue: Promise<unknown> = Promise.resolve();

/**
 * Posts `job` to a new worker, and gives its answer. `entry` is a feature's *-worker.ts file, by its path from the
 * project's root. One runs at a time, so that the limit on memory is one for the process.
 */
export function inWorker<Answer>(entry: string, job: unknown, seconds: number, signal: AbortSignal): Promise<Answer> {
  const turn = queue.then(async () => {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    const ceiling = process.memoryUsage.rss() + MAX_GROWTH_BYTES;
    const worker = new Worker(entry);
    const late = setTimeout(() => reject(new Error(`it takes more than ${seconds} seconds`)), seconds * 1000);
    const watch = setInterval(
      () => process.memoryUsage.rss() > ceiling && reject(new Error("it takes too much memory")),
      MEMORY_CHECK_MS,
    );
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data }) => resolve(data);
    worker.postMessage(job);
    try {
      return await unlessAborted(promise, signal);
    } finally {
      clearTimeout(late);
      clearInterval(watch);
      worker.terminate();
    }
  });
  queue = turn.catch(() => {});
  return turn;
}
