/** The sandbox's shim, which the executable embeds. Only Linux has one. */
import { writeFileSync } from "node:fs";
import { fail, run } from "./run.ts";

export const SHIM = "dist/shim.bin";
export const SHIM_SOURCES = "src/sandbox/shim";

/** Static, so that no library path in the environment can put code in the shim before it has confined anything. */
export function shimCommand(compiler: string[], outfile: string, { isStatic = true } = {}): string[] {
  const sources = [...new Bun.Glob(`${SHIM_SOURCES}/*.c`).scanSync()].sort();
  return [
    ...compiler,
    "-std=gnu11",
    "-O2",
    "-pthread",
    "-Wall",
    "-Wextra",
    "-s",
    "-o",
    outfile,
    ...sources,
    ...(isStatic ? ["-static"] : []),
  ];
}

export function buildShim() {
  if (process.platform !== "linux") return writeFileSync(SHIM, "");
  const cc = process.env.CC || "cc";
  if (!Bun.which(cc))
    fail(`The build needs a C compiler, and ${cc} was not found. Install gcc or clang, or name one in CC.`);
  if (Bun.spawnSync(shimCommand([cc], SHIM)).success) return;
  run(shimCommand([cc], SHIM, { isStatic: false }));
  console.error("Warning: the shim is linked dynamically. For a static one, install glibc-static and remove dist.");
}
