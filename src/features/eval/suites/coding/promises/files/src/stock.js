import { withLock } from "./lock.js";

export function count(disk, item, callback) {
  disk.get(item, (error, text) => {
    if (error && error.code !== "MISSING") return callback(error);
    callback(null, error ? 0 : Number(text));
  });
}

export function adjust(disk, item, change, callback) {
  const work = (done) =>
    count(disk, item, (error, before) => {
      if (error) return done(error);
      if (before + change < 0) return done(new RangeError(`not enough ${item}`));
      disk.put(item, String(before + change), (error) => done(error, before + change));
    });
  withLock(item, work, callback);
}
