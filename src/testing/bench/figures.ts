import { readdirSync, readFileSync } from "node:fs";

/** What one benchmark found: a value for each thing measured, with its unit in the name. */
export type Figures = Record<string, number>;

export const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;

export const median = (values: number[]) => quantile(values, 0.5);

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

const statusField = (path: string, field: string) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(readFileSync(`${path}/status`, "utf8"))?.[1]);

export const residentMb = (pid: number) => statusField(`/proc/${pid}`, "VmRSS") / 1000;

/** How often any of the process's threads has gone to sleep, which it does once for each time that it was woken. */
export const wakeUps = (pid: number) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, thread) => sum + statusField(`/proc/${pid}/task/${thread}`, "voluntary_ctxt_switches"),
    0,
  );

/** User and system time, which the kernel counts in hundredths of a second. */
function cpuMs(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return 10 * (Number(user) + Number(system));
}

/** The runtime gives memory back for a while after work. */
const SETTLE_MS = 45_000;
const IDLE_MS = 30_000;

/** What processes with nothing to do use in 30 s. */
export async function idleCost(pids: number[]) {
  const read = () => ({ cpuMs: sum(pids.map(cpuMs)), wakeUps: sum(pids.map(wakeUps)) });
  await Bun.sleep(SETTLE_MS);
  const before = read();
  await Bun.sleep(IDLE_MS);
  const after = read();
  return { cpuMs: after.cpuMs - before.cpuMs, wakeUps: after.wakeUps - before.wakeUps };
}

const childrenOf = (pid: number) =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && parentOf(name) === pid)
    .map(Number);

export const withChildren = (pid: number) => [pid, ...childrenOf(pid)];

function parentOf(pid: string): number | undefined {
  try {
    return statusField(`/proc/${pid}`, "PPid");
  } catch {
    return undefined;
  }
}

/** The high-water marks of a process and of those that it has running now, added up. */
export function peakMb(pid: number): number {
  try {
    return sum(childrenOf(pid).map(peakMb)) + (statusField(`/proc/${pid}`, "VmHWM") / 1000 || 0);
  } catch {
    // It ended meanwhile.
    return 0;
  }
}
