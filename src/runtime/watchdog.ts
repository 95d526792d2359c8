import type { LiveRun } from "./live-run.ts";

const BEAT_MS = 30_000;

/** Sends heartbeats, stops a run that has stalled, and listens for interrupts from other processes. */
export function watchOver(run: LiveRun): Disposable {
  const { store, notifiers } = run.services;
  const { clock, budget, config, workLog } = run.agent;
  const heartbeatMs = config.limits.heartbeatSeconds * 1000;
  let heartbeatAt = 0;

  const beatIfDue = () => {
    if (Math.abs(Date.now() - store.runs.heartbeatAt(run.runId)) >= BEAT_MS)
      run.transaction(() => store.runs.heartbeat(run.runId));
  };

  const timer = setInterval(() => {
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
  }, clock.tickMs);

  const onControl = () => {
    beatIfDue();
    if (store.runs.isInterruptAsked(run.runId) || !store.runs.isLive(run.runId)) {
      run.stop({ code: "aborted", reason: "The run was interrupted." });
    }
  };
  const listening = notifiers.control.listen(onControl);
  onControl();

  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      listening[Symbol.dispose]();
    },
  };
}
