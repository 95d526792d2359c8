/**
 * A shell gets its prompt back only when the process that it started exits, and Bun cannot fork. So the terminal runs
 * as a child of that process, which does nothing but wait. It can then exit while the child's runs go on.
 * This file runs before the first frame, so it imports nothing.
 */

/** Filled in by the build. */
declare const SUBCOMMAND_NAMES: string[];

/** How the child knows what it is. A variable would be passed on to every program that it starts. */
const CHILD_NAME = "xagent-terminal";

export function needsParent([first = ""]: string[]) {
  if (process.argv0 === CHILD_NAME || ["help", "--help", "-h"].includes(first)) return false;
  return first === "attach" || !SUBCOMMAND_NAMES.includes(first);
}

/** Exits as the child does, or with the code that it sends: see app/terminal/background.ts. */
export async function runAsParent(args: string[]): Promise<never> {
  const child = Bun.spawn([process.execPath, ...args], {
    argv0: CHILD_NAME,
    stdio: ["inherit", "inherit", "inherit"],
    ipc: (exitCode: number) => process.exit(exitCode),
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const)
    process.on(signal, () => child.kill(signal));
  process.exit(await child.exited);
}
