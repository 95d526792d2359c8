import { dlopen } from "bun:ffi";
import { openSync, readdirSync } from "node:fs";
import { isatty } from "node:tty";
import { LIBRARY } from "../../lib/files/libc.ts";

const { setsid, dup2, tcgetpgrp, getpgrp } = dlopen(LIBRARY, {
  setsid: { returns: "i32" },
  dup2: { args: ["i32", "i32"], returns: "i32" },
  tcgetpgrp: { args: ["i32"], returns: "i32" },
  getpgrp: { returns: "i32" },
}).symbols;

/** Whether the shell, or another of its jobs, has the tty. Not if the tty has gone, which gives -1. */
export const isBackgroundJob = () => ![-1, getpgrp()].includes(tcgetpgrp(0));

/** Lets go of the tty for good, and has the parent exit with that code, which gives the shell back. See app/cli/parent.ts. */
export function goToBackground(exitCode: number) {
  // In a session of its own, no later signal from the terminal or the shell reaches this process.
  setsid();
  process.stdin.destroy();
  // Bun keeps copies of stdout and stderr, and some terminals stay open for as long as any process holds their tty.
  const ttys = readdirSync("/dev/fd").map(Number).filter(isatty);
  const nowhere = openSync("/dev/null", "r+");
  for (const fd of [0, 1, 2, ...ttys]) dup2(nowhere, fd);
  // The parent may be gone already.
  process.send?.(exitCode, () => {});
}
