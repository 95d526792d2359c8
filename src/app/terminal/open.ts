/** The launch and the end. The screen is drawn and takes keys first; the runtime and the rest load behind it. */

import { isatty } from "node:tty";
import type { Notice } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import { type Cli, EXIT, whenStopped } from "../../ui/cli/subcommand.ts";
import { Composer } from "./composer.ts";
import type { Leaving } from "./quit.ts";
import { Screen } from "./screen.ts";
import type { Flags } from "./session.ts";
import { LATE_SIGNAL_MS, Tty } from "./tty.ts";

export interface Launch {
  prompt: string;
  flags: Flags;
  remoteControl: boolean;
  accountState: string | undefined;
  chooseSession(client: Client): Promise<{ cwd?: string; sessionId?: string; isAttaching?: true; notices?: Notice[] }>;
}

export async function openTerminal(launch: Launch, cli: Pick<Cli, "exitCode">) {
  const tty = new Tty();
  let backgroundAt = Infinity;
  const stopped = whenStopped(cli, (signal) => {
    // While an editor has the tty, Ctrl+C is meant for the editor.
    if (signal === "SIGINT") return tty.isLent;
    // When its terminal closes, bash sends SIGTERM to a suspended job. That is part of the hang-up.
    return signal === "SIGHUP" || (!isatty(1) && performance.now() < backgroundAt + LATE_SIGNAL_MS);
  });
  const hungUp = new Promise<void>((resolve) => process.on("SIGHUP", resolve)).then(() => {
    cli.exitCode ||= EXIT.SIGHUP;
  });
  const composer = new Composer(tty.tui);
  const screen = new Screen(tty, composer);
  tty.take();
  tty.followScheme();

  // Loading holds the thread, so keys get a turn before each step.
  await Bun.sleep(1);
  const [{ openRuntime }, { FEATURES }] = await Promise.all([
    import("../../runtime/runtime.ts"),
    import("../features.ts"),
  ]);
  await Bun.sleep(1);
  const [{ App }, { farewell }] = await Promise.all([import("./app.ts"), import("./quit.ts")]);
  await Bun.sleep(1);
  const runtime = openRuntime(FEATURES, launch);
  const app = new App(tty, screen, composer, runtime);
  // Bun would print the error on the alternate screen, which is then thrown away.
  const crashed = new Promise<never>((_, fail) => process.on("uncaughtException", fail).on("unhandledRejection", fail));
  // Runs stop only when that is asked for, or after a crash.
  let leaving: Leaving = "stop";
  try {
    // If the parent was killed, the shell has taken the tty back.
    const orphaned = new Promise((resolve) =>
      process.connected ? process.on("disconnect", resolve) : resolve(undefined),
    );
    const gone = Promise.race([hungUp, tty.gone, orphaned]).then(() => "keep" as const);
    leaving = await Promise.race([app.run(launch), stopped.then(() => "stop" as const), gone, crashed]);
  } finally {
    await tty.close();
    if (leaving === "stop") app.queue.close();
    if (leaving === "stop") await runtime.abortRuns("The terminal was closed.");
    const left = await app.leave(leaving).catch(() => ({ session: undefined, live: [], queued: 0 }));
    const goesOn = leaving === "keep" && (runtime.isBusy() || app.queue.isSending);
    const words = farewell(left, goesOn, launch.accountState);
    const { goToBackground, isBackgroundJob } = await import("./background.ts");
    if (goesOn) {
      tty.keyboard.write(words);
      goToBackground(cli.exitCode);
      backgroundAt = performance.now();
      // The runtime is idle for a moment between two queued messages.
      const done = Promise.all([runtime.detach(), app.queue.finished()]).then(runtime.detach);
      await Promise.race([done, stopped, crashed]).finally(runtime.close);
    } else {
      await runtime.close();
      tty.keyboard.write(words);
      // Bun restores the tty's settings as it exits, and the kernel stops a background job that does so.
      if (isBackgroundJob()) goToBackground(cli.exitCode);
    }
  }
}
