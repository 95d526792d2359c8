import type { Boundary } from "../../protocol/run-config.ts";

/** A cache for what every command needs and that holds for a whole run. A boundary is drawn anew for each run. */
export function perRun<Value>() {
  const byBoundary = new WeakMap<Boundary, Map<string, Value>>();
  return (boundary: Boundary, make: () => Value, key = "") =>
    byBoundary.getOrInsertComputed(boundary, () => new Map()).getOrInsertComputed(key, make);
}
