/** The keys that work wherever the focus is. */
import { MAX_PROMPT_CHARS } from "../../protocol/content.ts";
import { isKeyRelease, isKeyRepeat, parseKey } from "../../ui/terminal/tui.ts";
import type { App } from "./app.ts";

export function mountKeys(app: App) {
  const { screen, composer, tty } = app;
  let interruptedRunId: string | null = null;
  /** Quitting waits for it, so as not to ask about a run that is being stopped. */
  let interrupting = Promise.resolve();

  /** Ctrl+C takes away one thing at a time, and at last the program. */
  function backOut() {
    const { liveRunId } = app.session;
    if (screen.hasPage) return screen.closeTopPage();
    if (app.closeSearch() || app.closeOverlay()) return;
    if (!composer.isEmpty) {
      composer.remember([app.draft]);
      app.draft = "";
    } else if (liveRunId && liveRunId !== interruptedRunId) {
      interruptedRunId = liveRunId;
      interrupting = interruptOrQuit(liveRunId);
      app.attempt(() => interrupting);
    } else void interrupting.then(app.quit, app.quit);
  }

  /** Ctrl+C is how people leave, and leaving must not stop another process's run. Esc does that. */
  async function interruptOrQuit(runId: string) {
    const { client, session } = app;
    const { runs } = await client.call("host.runs", {});
    if (runs.some(({ sessionId }) => sessionId === session.sessionId)) return session.interrupt();
    if ((await client.call("runs.find", { runId })).endedAt === null) app.quit();
  }

  function takes(data: string): boolean {
    if (data.length > MAX_PROMPT_CHARS) {
      const limit = `${MAX_PROMPT_CHARS / 1e6} million characters`;
      app.note(`The paste was dropped: it is over ${limit}. Save it to a file, and name that.`, "warning");
      return true;
    }
    const key = parseKey(data);
    if (key === "ctrl+c" || key === "ctrl+l") {
      if (key === "ctrl+l") app.tui.requestRender(true);
      else if (!isKeyRepeat(data)) backOut();
      return true;
    }
    if (screen.hasPage) return false;
    if (key === "ctrl+o") {
      app.transcript.toggleAll();
      return true;
    }
    const reachesOverlay = app.tui.getFocusedComponent() === composer && !composer.isShowingAutocomplete();
    return reachesOverlay && (key === "escape" ? app.closeOverlay() : !!app.overlay?.scroll(data));
  }

  // A page has only fields of one line, and keys that are typed ahead of it are meant one by one.
  tty.keyboard.findsPastes = () => !screen.hasPage;
  tty.keyboard.showsCard = () => screen.hasDock;
  tty.keyboard.takes = (data) => {
    const isTaken = !isKeyRelease(data) && takes(data);
    if (isTaken) app.render();
    return isTaken;
  };
}
