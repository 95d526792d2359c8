import type { App } from "./app.ts";
import { PageViewer } from "./page-viewer/viewer.ts";
import { trustPage } from "./pages/trust.ts";

const reviews = new WeakMap<App, Promise<void>>();

/** Resolves once the person has left the latest prompt, or there has turned out to be none. */
export const trustReviewed = (app: App) => reviews.get(app);

/** Opens the trust page when there is something new on it: as a session comes on screen, and after a run skipped it. */
export function mountTrustPrompt(app: App) {
  const shown = new Set<string>();
  let skipped = false;

  async function review() {
    const { session } = app;
    // Whatever breaks this breaks a run too, and is reported there.
    const list = await app.client.call("trust.list", { cwd: session.workingDirectory }).catch(() => undefined);
    const fresh = list?.items.filter(({ id, trust }) => trust === "undecided" && !shown.has(id)) ?? [];
    // It must not take the keys from somebody who is typing, in the draft or in a page.
    if (fresh.length === 0 || session !== app.session || app.draft !== "" || app.screen.hasPage) return;
    for (const { id } of fresh) shown.add(id);
    const page = trustPage(app, () => {
      viewer.close();
      app.note("You are asked again only if something changes. /trust shows what you decided.");
    });
    const viewer = new PageViewer(app, page);
    await viewer.closed;
  }

  const offer = () => app.attempt(() => reviews.set(app, review()).get(app));
  app.onSession(offer);
  app.onEvent((event) => {
    skipped ||= event.type === "notice" && event.code === "untrusted";
    if (!skipped || event.type !== "run.settled" || event.parentRunId) return;
    skipped = false;
    offer();
  });
}
