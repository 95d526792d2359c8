import { stdoutClosed } from "../../ui/output.ts";
import { type Cli, EXIT } from "./command.ts";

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
    process.on(signal, () => {
      if (ignores?.(signal)) return;
      if (firstAt === undefined) stop(signal);
      else if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT[signal]);
      firstAt ??= performance.now();
    });
  }
}

/** Resolves when a server should stop: at a signal, or when nobody reads its output any more. */
export function whenStopped(cli: Pick<Cli, "exitCode">, ignores?: (signal: string) => boolean): Promise<void> {
  return new Promise((resolve) => {
    void stdoutClosed.then(resolve);
    onStopSignal((signal) => {
      cli.exitCode = EXIT[signal];
      resolve();
    }, ignores);
  });
}
