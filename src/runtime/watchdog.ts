import type { LiveRun } from "./live-run.ts";
import { hasBlockingDecision } from "./liveness.ts";

const BEAT_MS = 30_000;

/**
 * Sends heartbeats, stops a run that has stalled, and listens for interrupts from other processes. While the run waits
 * for the person, it only listens: no timer runs, and nothing is written.
 */
export function watchOver(run: LiveRun): Disposable {
  const { store, notifiers } = run.services;
  const { clock, budget, config, workLog } = run.agent;
  const heartbeatMs = config.limits.heartbeatSeconds * 1000;
  let heartbeatAt = 0;

  const beatIfDue = () => {
    if (Math.abs(Date.now() - store.runs.heartbeatAt(run.runId)) >= BEAT_MS)
      run.transaction(() => store.runs.heartbeat(run.runId));
  };

  const tick = () => {
    beatIfDue();
    const stall = clock.stall();
    if (stall) run.stop({ code: "stalled", reason: stall });
    if (heartbeatMs === 0 || clock.awakeMs - heartbeatAt < heartbeatMs) return;
    heartbeatAt += heartbeatMs;
    run.emit({
      type: "heartbeat",
      steps: budget.steps,
      elapsedMs: Math.round(clock.workedMs),
      lastTool: workLog.lastTool,
      compactions: budget.compactions,
      slice: run.slice,
      toolCalls: budget.toolCalls,
      toolCallLimit: config.limits.toolCalls,
    });
  };

  let working: DisposableStack | undefined;
  clock.onPhase = () => {
    if (clock.isWaiting) {
      working?.dispose();
      working = undefined;
    } else if (!working) {
      working = new DisposableStack();
      working.adopt(setInterval(tick, clock.tickMs), clearInterval);
      for (const hooks of run.hooks) working.use(hooks.whileWorking?.());
    }
  };
  clock.onPhase();

  const onControl = () => {
    if (working || !hasBlockingDecision(store, run.sessionId)) beatIfDue();
    if (store.runs.isInterruptAsked(run.runId) || !store.runs.isLive(run.runId)) {
      run.stop({ code: "aborted", reason: "The run was interrupted." });
    }
  };
  const listening = notifiers.control.listen(onControl);
  onControl();

  return {
    [Symbol.dispose]() {
      clock.onPhase = () => {};
      working?.dispose();
      listening[Symbol.dispose]();
    },
  };
}
