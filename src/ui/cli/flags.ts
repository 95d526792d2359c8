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
    .option(
      "--max-tool-calls <n>",
      "Allow this many tool calls in one slice. The default is 320. For every limit, 0 means none.",
      count,
    )
    .option("--max-minutes <n>", "Allow this many minutes of work in one slice. The default is 60.", amount)
    .option("--max-new-tokens <n>", "Allow this many tokens in one slice. Cache reads do not count.", count)
    .option(
      "--max-cost <usd>",
      "Stop when the run has cost this many US dollars, with all of its slices and subagents.",
      amount,
    )
    .option(
      "--slices <n>",
      "Let the run use its budget this many times. Each such part of the run is a slice. The default is 1.",
      count,
    );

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
    .option(
      "--auto",
      "Allow edits and sandboxed commands in the workspace. Without this, a run that has nobody to ask can only read.",
    )
    .option(
      "--full-permission",
      "Allow every tool call, also outside the workspace. The session does not keep this or any other permission flag.",
    )
    .option(
      "--allow <tool|grant>",
      "Allow one tool or grant in advance. This never covers a command outside the sandbox. You can repeat it.",
      collect,
    );

export const permissionsOf = (flags: PermissionFlags) => ({
  permission: flags.fullPermission ? ("full" as const) : flags.auto ? ("auto" as const) : undefined,
  allow: flags.allow?.flatMap(allowedNames),
});
