/** What a subcommand is, what it is given, and how it ends: exit codes and signals. */
import { existsSync, readFileSync } from "node:fs";
import type { Command } from "commander";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { limitStdoutWait, stdoutClosed } from "../output.ts";

export const EXIT = { completed: 0, failed: 1, usage: 2, workLeft: 3, SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

type RuntimeFlags = { accountState?: string | undefined };

export interface Cli {
  /** The process's runtime, opened on first use and closed when the command returns. */
  runtime(options?: RuntimeFlags): Runtime;
  /** A new client of that runtime. */
  client(options?: RuntimeFlags): Client;
  exitCode: number;
}

/** Adds subcommands to a commander `Command`. */
export type AddSubcommand = (parent: Command, cli: Cli) => void;

/** A feature's cli.ts. `add` gets the program. `extend` gets a top-level subcommand that another feature has added. */
type CliModule = { add: AddSubcommand } | { extend: AddSubcommand };

declare module "../../runtime/feature.ts" {
  interface Feature {
    /** For each word that can follow `xagent`, the module that handles it. It is loaded only for that word, or for help. */
    subcommands?: Record<string, () => Promise<CliModule>>;
  }
}

export const ACCOUNT_STATE = [
  "--account-state <dir>",
  "Take accounts and keys from the state folder of another xagent home.",
] as const;

/** Adds a subcommand whose help ends with an example. `sample` is what follows its name there. */
export function subcommand(parent: Command, usage: string, description: string, sample = "") {
  // A group that takes no arguments of its own lists its items when it is named alone.
  const isDefault = usage === "list" && parent.registeredArguments.length === 0;
  const command = parent.command(usage, { isDefault }).description(description);
  const words = [parent.parent && parent.name(), command.name(), sample].filter(Boolean);
  return command.addHelpText(...example(words.join(" ")));
}

/** The arguments of `addHelpText` that end a command's help with a way to use it. */
export const example = (words: string) => ["after", `\nExample:\n  xagent ${words}`] as const;

export const usageError = (message: string) => new XagentError("invalid_request", message);

export function exitCodeOf(error: unknown): number {
  const isFault = !(error instanceof XagentError) || ["internal", "storage", "provider_failed"].includes(error.code);
  return isFault ? EXIT.failed : EXIT.usage;
}

const STATUS = "/proc/self/status";
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** npm and shells pass on a signal that the whole group has already had. */
const ECHO_MS = 500;

/** The first signal asks for an orderly stop. A later one ends the process at once; the store copes with that. */
export function onStopSignal(
  stop: (signal: (typeof STOP_SIGNALS)[number]) => void,
  ignores?: (signal: string) => boolean,
) {
  let firstAt: number | undefined;
  for (const signal of STOP_SIGNALS) {
    if (signal === "SIGHUP" && isHangUpIgnored()) continue;
    process.on(signal, () => {
      if (ignores?.(signal)) return;
      if (firstAt === undefined) stop(signal);
      else if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT[signal]);
      firstAt ??= performance.now();
    });
  }
}

/** As under nohup. Node has no way to ask, and a handler would replace the setting. */
export function isHangUpIgnored(): boolean {
  if (process.platform === "linux") {
    // SIGHUP is the lowest bit of the mask.
    return existsSync(STATUS) && /^SigIgn:.*[13579bdf]$/m.test(readFileSync(STATUS, "latin1"));
  }
  const { dlopen } = require("bun:ffi") as typeof import("bun:ffi");
  const sigaction = { args: ["i32", "ptr", "ptr"], returns: "i32" } as const;
  // The handler is the first field, and SIG_IGN is 1.
  const action = new BigUint64Array(2);
  dlopen("/usr/lib/libSystem.B.dylib", { sigaction }).symbols.sigaction(1, null, action);
  return action[0] === 1n;
}

/** Resolves when a server should stop: at a signal, or when nobody reads its output any more. */
export function whenStopped(cli: Pick<Cli, "exitCode">, ignores?: (signal: string) => boolean): Promise<void> {
  return new Promise((resolve) => {
    void stdoutClosed.then(resolve);
    onStopSignal((signal) => {
      cli.exitCode = EXIT[signal];
      limitStdoutWait();
      resolve();
    }, ignores);
  });
}
