/**
 * No code of ours runs after SIGKILL or a fault in the runtime. So a small shell waits on a pipe, and if that closes
 * with no word from us, it switches off what we switched on.
 */

const UNDO = [
  "[?2026l", // synchronised output
  "[?1006l [?1004l [?1003l [?1002l [?1000l", // the mouse, and reports of focus
  "[?2004l [?2031l [<u [>4;0m", // bracketed paste, reports of the colour scheme, and both keyboard protocols
  "[0m [?7h [?1049l [?25h", // style, wrapping, the alternate screen and the cursor
].flatMap((codes) => codes.split(" ").map((code) => `\x1b${code}`));

/** Returns the way to dismiss it. */
export function postGuardian(): () => void {
  const shell = Bun.spawn(["/bin/sh", "-c", 'read -r _ || printf %s "$1"', "xagent-guardian", UNDO.join("")], {
    stdio: ["pipe", "inherit", "ignore"],
    env: {},
    cwd: "/",
    // Out of reach of a signal to the whole job.
    detached: true,
  });
  shell.unref();
  return () => shell.kill("SIGKILL");
}
