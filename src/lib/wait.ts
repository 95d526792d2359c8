/** Settles as `work` does, or rejects once `signal` has been aborted for `graceMs`. */
export async function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  let timer: Timer | undefined;
  const onAbort = () => {
    timer = setTimeout(() => reject(signal.reason), graceMs);
  };
  if (signal.aborted) onAbort();
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work, aborted]);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  }
}

export async function sleep(ms: number, signal: AbortSignal) {
  const { promise, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await unlessAborted(promise, signal).finally(() => clearTimeout(timer));
}

/** What `wait` gives, or undefined if `ms` pass or `signal` aborts first. It leaves no timer behind. */
export async function withinTime<T>(ms: number, signal: AbortSignal, wait: (signal: AbortSignal) => Promise<T>) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  const either = AbortSignal.any([signal, timeout.signal]);
  try {
    return await wait(either);
  } catch (error) {
    if (either.aborted) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

const SLICE_MS = 8;

/** For long synchronous work: awaited at each step, it lets other work run now and then, and throws once aborted. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since > SLICE_MS) {
      await new Promise((resume) => setImmediate(resume));
      since = performance.now();
    }
    signal?.throwIfAborted();
  };
}
