/** A little disk space set aside, so that a run that fills the disk can still record how it ended. */
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const RESERVE_BYTES = 256 * 1024;

const reservePath = (stateDir: string) => join(stateDir, "reserve");

export function keepReserve(stateDir: string) {
  const path = reservePath(stateDir);
  if (statSync(path, { throwIfNoEntry: false })?.size === RESERVE_BYTES) return;
  try {
    // Random, or a compressing file system would set nothing aside.
    writeFileSync(path, crypto.getRandomValues(Buffer.alloc(RESERVE_BYTES)));
  } catch {
    spendReserve(stateDir);
  }
}

export function spendReserve(stateDir: string) {
  rmSync(reservePath(stateDir), { force: true });
}
