import { type Command, InvalidArgumentError } from "commander";
import type { LimitOverrides } from "../../protocol/run-config.ts";

export interface LimitFlags {
  maxToolCalls?: number;
  maxMinutes?: number;
  maxNewTokens?: number;
  maxCost?: number;
  slices?: number;
}

const numberLike = (pattern: RegExp, expected: string) => (text: string) => {
  if (!pattern.test(text)) throw new InvalidArgumentError(`It must be ${expected}; 0 means no limit.`);
  return Number(text);
};
export const count = numberLike(/^\d{1,15}$/, "a whole number such as 200");
export const amount = numberLike(/^(\d{1,15}\.?\d*|\.\d+)$/, "a number such as 2.5");

export const addLimitFlags = (command: Command) =>
  command
    .option("--max-tool-calls <n>", "tool calls in a slice (default: 320; 0 is no limit)", count)
    .option("--max-minutes <n>", "minutes of work in a slice (default: 60)", amount)
    .option("--max-new-tokens <n>", "tokens in a slice, not counting cache reads", count)
    .option("--max-cost <usd>", "cost of all the slices together", amount)
    .option("--slices <n>", "how many budgets the run may use, one after another (default: 1)", count);

export const limitsOf = (flags: LimitFlags): LimitOverrides => ({
  toolCalls: flags.maxToolCalls,
  minutes: flags.maxMinutes,
  newTokens: flags.maxNewTokens,
  costUsd: flags.maxCost,
  slices: flags.slices,
});

export const upTo = (most: number) => (text: string) => {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
};
