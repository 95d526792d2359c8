const queues = new Map();

/** Runs `work(done)` when all earlier work for this key has ended. */
export function withLock(key, work, callback) {
  const run = () =>
    work((error, result) => {
      const next = queues.get(key).shift();
      if (next) next();
      else queues.delete(key);
      callback(error, result);
    });
  if (queues.has(key)) {
    queues.get(key).push(run);
  } else {
    queues.set(key, []);
    run();
  }
}
