const lastInLine = new Map();

/** Runs `work()` when all earlier work for this key has ended. */
export async function withLock(key, work) {
  const run = () => work();
  const turn = (lastInLine.get(key) ?? Promise.resolve()).then(run, run);
  lastInLine.set(key, turn);
  try {
    return await turn;
  } finally {
    if (lastInLine.get(key) === turn) lastInLine.delete(key);
  }
}
