import { unlessAborted } from "../../lib/wait.ts";

/** Gives `work` a signal that aborts when time is up, when the run ends, or once it is done, so nothing is left open. */
export async function withDeadline<T>(
  what: string,
  seconds: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const over = new AbortController();
  const late = new Error(`${what} took more than ${seconds} seconds. Try another source.`);
  const timer = setTimeout(() => over.abort(late), seconds * 1000);
  const either = AbortSignal.any([signal, over.signal]);
  try {
    return await unlessAborted(work(either), either);
  } catch (error) {
    either.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    over.abort();
  }
}
