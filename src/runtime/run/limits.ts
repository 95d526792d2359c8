/** Settles what a run may use. budget.ts counts against it. */

import { XagentError } from "../../protocol/errors.ts";
import type { LimitOverrides, Limits, RunConfig, SubagentLimits } from "../../protocol/run-config.ts";
import { REPLAY, splitRef } from "../../providers/built-in.ts";
import type { Model } from "../../providers/model.ts";

/** A small window compacts often in the ordinary course of work. */
const SMALL_WINDOW = 64_000;

export function resolveLimits(contextWindow: number, ...overrides: (LimitOverrides | undefined)[]): Limits {
  const pairs = overrides.flatMap((limits) => Object.entries(limits ?? {}));
  const given: Partial<Limits> = Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
  return {
    toolCalls: 320,
    minutes: 60,
    newTokens: 0,
    costUsd: 0,
    compactions: contextWindow < SMALL_WINDOW ? 0 : 2,
    slices: 1,
    heartbeatSeconds: 30,
    stallSeconds: 900,
    toolStallSeconds: 1800,
    // Whoever asks for stalls to be caught sooner means this wait too, unless they give it its own limit.
    firstTokenSeconds: Math.min(600, given.stallSeconds || 600),
    streamIdleSeconds: 300,
    ...given,
  };
}

export function resolveSubagentLimits(given: Partial<SubagentLimits> = {}): SubagentLimits {
  const clamp = (count: number, most = 50) => Math.max(0, Math.min(most, Math.floor(count)));
  const byProfile = Object.entries({ worker: 2, explorer: 3, ...given.maxByProfile });
  return {
    maxChildren: clamp(given.maxChildren ?? 4),
    maxByProfile: Object.fromEntries(byProfile.map(([name, count]) => [name, clamp(count)])),
    maxOther: clamp(given.maxOther ?? 1),
    maxUnprofiled: clamp(given.maxUnprofiled ?? 1),
    maxDepth: clamp(given.maxDepth ?? 1, 3),
  };
}

export function checkCostLimit({ limits, fastMode }: RunConfig, model: Model) {
  if (limits.costUsd > 0 && fastMode && model.unpricedWhenFast) {
    throw new XagentError(
      "invalid_config",
      `A cost limit cannot be kept, because the price of ${model.ref} in fast mode is unknown. Turn fast mode off, or use --max-new-tokens.`,
    );
  }
  if (limits.costUsd === 0 || model.priced) return;
  if (splitRef(model.ref).provider === REPLAY) {
    throw new XagentError("invalid_config", "A recording has no price. Leave out the cost limit, or set it to 0.");
  }
  throw new XagentError(
    "invalid_config",
    `A cost limit cannot be kept, because the price of ${model.ref} is unknown. Set models["${model.ref}"].price in config.json, or use --max-new-tokens.`,
  );
}
