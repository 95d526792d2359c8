import type { Limits } from "../protocol/run-config.ts";

/** What the run is waiting for. A first token, a retry and a child each have limits of their own. */
type Phase = "person" | "model" | "retry" | "child" | "tool";

/**
 * A run's own time. It moves only while the process does: a gap between two looks, such as a laptop's sleep, counts as
 * no more than two ticks.
 */
export class RunClock {
  readonly tickMs: number;
  #lookedAt = performance.now();
  #awakeMs = 0;
  #waitedMs = 0;
  #progressAt = 0;
  readonly #phases = new Set<{ phase: Phase; since: number; isChilds: boolean }>();
  /** Called when `isWaiting` may have changed. */
  onPhase = () => {};

  constructor(
    private readonly limits: Limits,
    private readonly parent?: RunClock,
  ) {
    const watched = [limits.heartbeatSeconds, limits.stallSeconds, limits.toolStallSeconds].filter(Boolean);
    this.tickMs = Math.max(20, Math.min(1_000, ...watched.map((seconds) => seconds * 250)));
  }

  get awakeMs(): number {
    const now = performance.now();
    const passed = Math.min(now - this.#lookedAt, 2 * this.tickMs);
    this.#lookedAt = now;
    this.#awakeMs += passed;
    if ((this.#since("person") ?? this.#since("retry")) !== undefined) this.#waitedMs += passed;
    return this.#awakeMs;
  }

  /** Time spent waiting for a person, or for a provider to recover, is not work. */
  get workedMs(): number {
    return this.awakeMs - this.#waitedMs;
  }

  /** Nothing can happen until a person answers: this run, or a child that it waits for. */
  get isWaiting(): boolean {
    const awaitsChild = this.#since("child") !== undefined;
    return this.#phases.values().some(({ phase, isChilds }) => phase === "person" && (!isChilds || awaitsChild));
  }

  progress() {
    this.#progressAt = this.awakeMs;
  }

  during(phase: Phase, isChilds = false): Disposable {
    const entry = { phase, since: this.awakeMs, isChilds };
    this.#phases.add(entry);
    // While a child waits for a person, so does its parent.
    const parents = phase === "person" ? this.parent?.during(phase, true) : undefined;
    this.onPhase();
    return {
      [Symbol.dispose]: () => {
        if (this.#phases.has(entry)) this.progress();
        // A tool that asked in the middle of its work has not been running meanwhile.
        if (this.#phases.delete(entry) && phase === "person") {
          for (const other of this.#phases) other.since += this.#awakeMs - Math.max(entry.since, other.since);
        }
        parents?.[Symbol.dispose]();
        this.onPhase();
      },
    };
  }

  /** Why the run counts as stalled, if it does. */
  stall(): string | undefined {
    const now = this.awakeMs;
    if (this.#phases.values().some(({ phase }) => phase !== "tool")) return undefined;
    const { stallSeconds, toolStallSeconds } = this.limits;
    const isPast = (since: number, seconds: number) => seconds > 0 && now - since > seconds * 1000;
    const toolSince = this.#since("tool");
    if (toolSince !== undefined) {
      if (!isPast(toolSince, toolStallSeconds)) return undefined;
      return `A tool ran for more than ${toolStallSeconds} s (limits.toolStallSeconds).`;
    }
    if (!isPast(this.#progressAt, stallSeconds)) return undefined;
    return `Nothing happened for ${stallSeconds} s (limits.stallSeconds).`;
  }

  #since(phase: Phase): number | undefined {
    return this.#phases.values().find((entry) => entry.phase === phase)?.since;
  }
}
