/** The one next step that a single key takes, while the draft is empty. */
import type { App } from "../app.ts";
import type { KeyId } from "../tui/index.ts";

interface Offer {
  label: string;
  why?: string;
  key: KeyId;
  take(): unknown;
}

export function offerOf(app: App): Offer | undefined {
  const { session } = app;
  const { blockedCommand } = session;
  if (session.run || !app.composer.isEmpty || app.screen.hasDock || !app.composer.focused) return undefined;
  if (!session.settings.model) return { label: "Sign in", key: "enter", take: () => app.commands.run("/login") };
  if (blockedCommand) {
    const take = () => session.runCommand(blockedCommand, "outside");
    // Not Enter, nor any key that a shell's habits would press.
    return { why: "The sandbox may have stopped it.", label: "Run it again outside", key: "ctrl+t", take };
  }
  return session.stoppedRunId ? { label: "Continue", key: "enter", take: () => session.continue() } : undefined;
}
