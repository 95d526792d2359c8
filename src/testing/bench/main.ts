/** `npm run bench [name…]`. They read /proc, so they need Linux. */
import type { Figures } from "./figures.ts";

const BENCHMARKS: Record<string, () => Promise<{ measure(): Promise<Figures> }>> = {
  detached: () => import("./detached.ts"),
  extensions: () => import("./extensions.ts"),
  "long-run": () => import("./long-run.ts"),
  peers: () => import("./peers.ts"),
  scale: () => import("./scale.ts"),
  search: () => import("./search.ts"),
  server: () => import("./server.ts"),
  terminal: () => import("./terminal.ts"),
  undo: () => import("./undo.ts"),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
for (const name of names) {
  const load = BENCHMARKS[name];
  if (!load) throw new Error(`There is no benchmark ${name}. Choose from: ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(name);
  for (const [what, value] of Object.entries(await (await load()).measure()))
    console.log(`  ${what}: ${+value.toFixed(1)}`);
}
