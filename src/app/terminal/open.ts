/** The launch and the end. The screen is drawn and takes keys first; the runtime and the rest load behind it. */

import type { Notice } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import { plain } from "../../ui/plain.ts";
import { theme } from "../../ui/terminal/theme.ts";
import { Composer } from "./composer.ts";
import { Screen } from "./screen.ts";
import type { Flags, LiveSession } from "./session.ts";
import { Tty } from "./tty.ts";

export interface Launch {
  prompt: string;
  flags: Flags;
  remoteControl: boolean;
  accountState: string | undefined;
  chooseSession(client: Client): Promise<{ cwd?: string; sessionId?: string; notices?: Notice[] }>;
  /** Resolves at a signal that it does not ignore. */
  whenStopped(ignores: (signal: string) => boolean): Promise<void>;
}

export async function openTerminal(launch: Launch) {
  const tty = new Tty();
  // While an editor has the tty, Ctrl+C is meant for the editor.
  const stopped = launch.whenStopped((signal) => signal === "SIGINT" && tty.isLent);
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
  const { App } = await import("./app.ts");
  await Bun.sleep(1);
  const runtime = openRuntime(FEATURES, launch);
  const app = new App(tty, screen, composer, runtime);
  // Bun would print the error on the alternate screen, which is then thrown away.
  const crashed = new Promise<never>((_, fail) => process.on("uncaughtException", fail).on("unhandledRejection", fail));
  try {
    await Promise.race([app.run(launch), stopped, tty.gone, crashed]);
  } finally {
    await tty.close();
    await runtime.abortRuns("The terminal was closed.");
    const session = await app.leave().catch(() => undefined);
    await runtime.close();
    if (session) tty.keyboard.write(farewell(session, launch));
  }
}

function farewell({ lastAnswer, sessionId }: LiveSession, { accountState }: Launch): string {
  const answer = plain(lastAnswer).trim();
  const state = accountState ? ` --account-state ${plain(Bun.$.escape(accountState))}` : "";
  return `${answer && `${answer}\n\n`}${theme.muted("To resume:")} xagent --session ${sessionId}${state}\n`;
}
