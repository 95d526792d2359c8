import type { TerminalCode } from "../protocol/records.ts";
import type { Limits } from "../protocol/run-config.ts";
import { addUsage, NO_USAGE, newTokens, type Usage } from "../protocol/usage.ts";

/** Why a run ended. */
export interface Ending {
  code: TerminalCode;
  reason: string | null;
}

export const FINISHED: Ending = { code: "finished", reason: null };

/** One cost cap covers a chain of slices and all their children, so they share one of these. */
export interface SharedCost {
  spentUsd: number;
}

/** The share of a limit from which it counts as nearly spent. */
const MOST = 0.8;

/** What a run has used, against what it may. */
export class Budget {
  steps = 0;
  toolCalls = 0;
  compactions = 0;
  usage = NO_USAGE;
  estimatedTokens = 0;
  #outOfCompactions: Ending | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly sharedCost: SharedCost,
  ) {}

  /** Returns the run's total. */
  charge(usage: Usage): Usage {
    this.sharedCost.spentUsd += usage.costUsd ?? 0;
    this.usage = addUsage(this.usage, usage);
    return this.usage;
  }

  /** Needing one more compaction than the limit spends the budget. Returns the ending if it has. */
  noteCompactionNeeded(): Ending | undefined {
    const limit = this.limits.compactions;
    if (reached(this.compactions, limit)) this.#outOfCompactions = sliceComplete(`${limit} compactions`);
    return this.#outOfCompactions;
  }

  /** Only the cost limit outlasts a slice. A limit that is reached is left out, since the next call is told of it. */
  nearlySpent(workedMs: number, isLastSlice: boolean): string | undefined {
    if (this.spent(workedMs)) return undefined;
    const { costUsd, toolCalls, minutes, newTokens: tokens } = this.limits;
    if (reached(this.sharedCost.spentUsd, costUsd * MOST)) return `$${costUsd}`;
    if (!isLastSlice) return undefined;
    if (reached(this.toolCalls, toolCalls * MOST)) return `${toolCalls} tool calls`;
    if (reached(workedMs / 60_000, minutes * MOST)) return `${minutes} minutes`;
    return reached(newTokens(this.usage) + this.estimatedTokens, tokens * MOST) ? `${tokens} new tokens` : undefined;
  }

  spent(workedMs: number): Ending | undefined {
    const { limits } = this;
    const overCost = costLimitEnding(limits, this.sharedCost);
    if (overCost) return overCost;
    if (reached(this.toolCalls, limits.toolCalls)) return sliceComplete(`${limits.toolCalls} tool calls`);
    if (reached(workedMs / 60_000, limits.minutes)) return sliceComplete(`${limits.minutes} minutes`);
    const tokens = newTokens(this.usage) + this.estimatedTokens;
    return reached(tokens, limits.newTokens) ? sliceComplete(`${limits.newTokens} new tokens`) : this.#outOfCompactions;
  }
}

/** Undefined until the cost limit is reached. */
export const costLimitEnding = ({ costUsd }: Limits, { spentUsd }: SharedCost): Ending | undefined =>
  reached(spentUsd, costUsd)
    ? { code: "cost_limit", reason: `The run reached its cost limit of $${costUsd}.` }
    : undefined;

const sliceComplete = (limit: string): Ending => ({
  code: "slice_complete",
  reason: `The run used its budget of ${limit}.`,
});

const reached = (used: number, limit: number) => limit > 0 && used >= limit;
