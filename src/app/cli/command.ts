import type { Command } from "commander";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export const EXIT = { completed: 0, failed: 1, usage: 2, workLeft: 3, SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

type HarnessFlags = { accountState?: string | undefined };

export interface Cli {
  /** The process's harness, opened on first use and closed when the command returns. */
  harness(options?: HarnessFlags): Runtime;
  /** A new client of that harness. */
  client(options?: HarnessFlags): Client;
  exitCode: number;
}

/** Adds one top-level command to the program. */
export type AddCommand = (program: Command, cli: Cli) => void;

export const ACCOUNT_STATE = ["--account-state <dir>", "take accounts and secrets from another state folder"] as const;

/** The arguments of `addHelpText` that end a command's help with a way to use it. */
export const example = (words: string) => ["after", `\nExample:\n  xagent ${words}`] as const;

export const usageError = (message: string) => new XagentError("invalid_request", message);

export function exitCodeOf(error: unknown): number {
  const isFault = !(error instanceof XagentError) || ["internal", "storage", "provider_failed"].includes(error.code);
  return isFault ? EXIT.failed : EXIT.usage;
}
