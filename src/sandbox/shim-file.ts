/** The compiled shim, held in sealed memory: there is no file to swap, and none to leave behind. */
import { dlopen } from "bun:ffi";
import { closeSync, readFileSync, writeFileSync } from "node:fs";
import embedded from "../../dist/shim.bin" with { type: "file" };

const [CLOSE_ON_EXEC, SEALABLE, EXECUTABLE] = [0x1, 0x2, 0x10];
const [ADD_SEALS, EVERY_SEAL] = [1033, 0xf];
const DUPLICATE_CLOSE_ON_EXEC = 1030;
/** A child's streams take the lower numbers before it starts the shim. */
const LOWEST_DESCRIPTOR = 10;

/** A path that starts the shim. It means something only to this process and, until they exec, its children. */
export function loadShim(): string {
  const { memfd_create, fcntl } = dlopen("libc.so.6", {
    memfd_create: { args: ["ptr", "u32"], returns: "i32" },
    fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
  }).symbols;
  const create = (flags: number) => memfd_create(Buffer.from("shim\0"), CLOSE_ON_EXEC | SEALABLE | flags);
  // Since Linux 6.3 memory may need to be declared executable. Before it, that flag is an error.
  let fd = create(EXECUTABLE);
  if (fd < 0) fd = create(0);
  if (fd < 0) throw new Error("this system does not let a program run from memory (vm.memfd_noexec)");
  writeFileSync(fd, readFileSync(embedded));
  if (fcntl(fd, ADD_SEALS, EVERY_SEAL) < 0) throw new Error("its memory could not be sealed");
  const moved = fcntl(fd, DUPLICATE_CLOSE_ON_EXEC, LOWEST_DESCRIPTOR);
  closeSync(fd);
  return `/proc/self/fd/${moved}`;
}
