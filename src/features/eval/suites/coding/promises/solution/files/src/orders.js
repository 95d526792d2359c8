import { adjust } from "./stock.js";

/** Takes one of each item, in turn. Gives those that were out of stock. */
export async function pick(disk, items) {
  const short = [];
  for (const item of items) {
    try {
      await adjust(disk, item, -1);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      short.push(item);
    }
  }
  return short;
}
