import { adjust } from "./stock.js";

/** Takes one of each item, in turn. Gives those that were out of stock. */
export function pick(disk, items, callback) {
  if (items.length === 0) return callback(null, []);
  adjust(disk, items[0], -1, (error) => {
    if (error && !(error instanceof RangeError)) return callback(error);
    pick(disk, items.slice(1), (laterError, short) => {
      if (laterError) return callback(laterError);
      callback(null, error ? [items[0], ...short] : short);
    });
  });
}
