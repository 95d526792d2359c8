import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { sessionsPage } from "../pages/sessions.ts";

export const command: Deed = {
  run(context, sessionId) {
    if (sessionId) return context.openSession(sessionId);
    const here = sessionsPage(context, "This project", context.session.workingDirectory);
    return new PageViewer(context, here, [here, sessionsPage(context, "All sessions")]);
  },
};
