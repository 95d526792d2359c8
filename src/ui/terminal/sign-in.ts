import { openUrl } from "../desktop.ts";
import type { TerminalContext } from "./context.ts";
import type { ViewerControls } from "./page.ts";

/**
 * Shows a sign-in page and waits for `finish`, which also gets an address that is pasted meanwhile. Undefined if the
 * user backed out.
 */
export async function waitForBrowser<T>(
  context: TerminalContext,
  viewer: ViewerControls,
  { service, url }: { service: string; url: string },
  finish: (redirectUrl?: string) => Promise<T>,
): Promise<T | undefined> {
  openUrl(url);
  context.copy(url);
  const finished = finish();
  const isOver = await viewer.ask({
    text: [
      { text: `Sign in to ${service} in your browser.`, tone: "strong" },
      "If the browser is on another machine, paste the address that it ends on. This page is on your clipboard:",
      "",
      url,
    ],
    secret: true,
    until: finished,
    accept(answer) {
      if (!answer.trim()) throw new Error("The browser has not come back yet.");
      return finish(answer);
    },
  });
  return isOver ? finished : undefined;
}
