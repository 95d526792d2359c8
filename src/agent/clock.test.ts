import { afterEach, beforeEach, expect, jest, test } from "bun:test";
import { RunClock } from "./clock.ts";

const LIMITS = { heartbeatSeconds: 30, stallSeconds: 10, toolStallSeconds: 60 };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** As the watchdog does: one look a second. Returns what the last look found. */
function watch(clock, seconds) {
  let stall;
  for (let second = 0; second < seconds; second++) {
    jest.advanceTimersByTime(1_000);
    stall = clock.stall();
  }
  return stall;
}

test("a run stalls when nothing has happened for its limit", () => {
  const clock = new RunClock(LIMITS);
  expect(watch(clock, 10)).toBeUndefined();
  clock.progress();
  expect(watch(clock, 10)).toBeUndefined();
  expect(watch(clock, 1)).toContain("stallSeconds");
});

test("a tool has a limit of its own, which its output does not extend", () => {
  const clock = new RunClock(LIMITS);
  clock.during("tool");
  expect(watch(clock, 60)).toBeUndefined();
  clock.progress();
  expect(watch(clock, 1)).toContain("toolStallSeconds");
});

test.each(["model", "child", "person"])("a wait for the %s is no stall", (phase) => {
  const clock = new RunClock(LIMITS);
  clock.during(phase);
  expect(watch(clock, 3_600)).toBeUndefined();
});

test("a child's wait for a person is not work, for its tool or for its parent", () => {
  const parent = new RunClock(LIMITS);
  const child = new RunClock(LIMITS, parent);
  child.during("tool");
  const waiting = child.during("person");
  watch({ stall: () => parent.stall() ?? child.stall() }, 3_600);
  waiting[Symbol.dispose]();
  expect([parent.workedMs, child.workedMs, watch(child, 60)]).toEqual([0, 0, undefined]);
});

test("the machine's sleep counts as two ticks", () => {
  const clock = new RunClock(LIMITS);
  jest.advanceTimersByTime(3_600_000);
  expect([clock.stall(), clock.workedMs]).toEqual([undefined, 2 * clock.tickMs]);
});

test("a parent waits with its child only while it has nothing else to do", () => {
  const parent = new RunClock(LIMITS);
  const child = new RunClock(LIMITS, parent);
  const asking = child.during("person");
  expect([child.isWaiting, parent.isWaiting]).toEqual([true, false]);
  parent.during("child");
  expect(parent.isWaiting).toBe(true);
  asking[Symbol.dispose]();
  expect([child.isWaiting, parent.isWaiting]).toEqual([false, false]);
});
