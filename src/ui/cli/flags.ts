/** Flags that several subcommands share, and the parsers of their values. */
import { resolve } from "node:path";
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

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

/** A path on the command line is from the shell's folder, whatever --cwd says. */
export const fromHere = (path: string) => (/^(~(\/|$)|\$|$)/.test(path) ? path : resolve(path));

/** A path may hold a comma, so a `write:` grant stands alone. */
const allowedNames = (list: string) =>
  list.startsWith("write:")
    ? `write:${fromHere(list.slice("write:".length))}`
    : list.split(",").map((name) => name.trim());

export interface PermissionFlags {
  auto?: boolean;
  fullPermission?: boolean;
  allow?: string[];
}

export const addPermissionFlags = (command: Command) =>
  command
    .option("--auto", "allow edits and sandboxed commands in the workspace")
    .option("--full-permission", "allow every call, outside the workspace too")
    .option("--allow <tool|grant>", "allow one tool or grant in advance (repeatable)", collect);

export const permissionsOf = (flags: PermissionFlags) => ({
  permission: flags.fullPermission ? ("full" as const) : flags.auto ? ("auto" as const) : undefined,
  allow: flags.allow?.flatMap(allowedNames),
});
