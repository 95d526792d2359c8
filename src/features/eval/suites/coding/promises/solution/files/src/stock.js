import { promisify } from "node:util";
import { withLock } from "./lock.js";

export async function count(disk, item) {
  try {
    return Number(await promisify(disk.get).call(disk, item));
  } catch (error) {
    if (error.code === "MISSING") return 0;
    throw error;
  }
}

export function adjust(disk, item, change) {
  return withLock(item, async () => {
    const after = (await count(disk, item)) + change;
    if (after < 0) throw new RangeError(`not enough ${item}`);
    await promisify(disk.put).call(disk, item, String(after));
    return after;
  });
}
