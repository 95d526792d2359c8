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
