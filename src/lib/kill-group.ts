/** Kills a process that was spawned as `detached`, together with what it started. */
export function killGroup(pid: number) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // All of it has ended already.
  }
}
