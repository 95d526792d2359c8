/** The calls that act on a name within an open folder. Node's fs has only those that resolve a whole path anew. */
import { dlopen, type Pointer, read } from "bun:ffi";
import { constants } from "node:os";
import { systemError } from "./errors.ts";

const IS_MAC = process.platform === "darwin";
// Never searched for: glibc is already loaded under this name, and musl's loader takes any "libc.*" to mean itself.
export const LIBRARY = IS_MAC ? "/usr/lib/libSystem.B.dylib" : "libc.so.6";
const ERRNO_FUNCTION = IS_MAC ? "__error" : "__errno_location";

export const O_CLOEXEC = IS_MAC ? 0x100_0000 : 0x8_0000;
/** Linux's O_PATH opens a folder that may be entered but not listed. */
export const O_SEARCH = IS_MAC ? 0 : 0x20_0000;
export const AT_FDCWD = IS_MAC ? -2 : -100;
export const AT_REMOVEDIR = IS_MAC ? 0x80 : 0x200;

export const libc = dlopen(LIBRARY, {
  openat: { args: ["i32", "ptr", "i32", "u32"], returns: "i32" },
  mkdirat: { args: ["i32", "ptr", "u32"], returns: "i32" },
  fchmodat: { args: ["i32", "ptr", "u32", "i32"], returns: "i32" },
  unlinkat: { args: ["i32", "ptr", "i32"], returns: "i32" },
  renameat: { args: ["i32", "ptr", "i32", "ptr"], returns: "i32" },
  linkat: { args: ["i32", "ptr", "i32", "ptr", "i32"], returns: "i32" },
  symlinkat: { args: ["ptr", "i32", "ptr"], returns: "i32" },
  readlinkat: { args: ["i32", "ptr", "ptr", "usize"], returns: "i32" },
}).symbols;

const errnoAddress = dlopen(LIBRARY, { [ERRNO_FUNCTION]: { returns: "ptr" } }).symbols[ERRNO_FUNCTION]?.() as Pointer;

export const errno = () => read.i32(errnoAddress);

/** Throws as fs would. It must wrap the call directly, before anything else can set errno. */
export function checked(result: number): number {
  if (result >= 0) return result;
  const found = errno();
  throw systemError(Object.entries(constants.errno).find(([, number]) => number === found)?.[0] ?? `E${found}`);
}

export function cString(text: string): Buffer {
  if (text.includes("\0")) throw systemError("EINVAL");
  return Buffer.from(`${text}\0`);
}
