import type { Services } from "./services.ts";
import { recordEvent } from "./settle.ts";

/** At once, since the person may run git at any moment. */
export const warnOfGuardedFile = (services: Services, root: string, text: string) =>
  warnPerson(services, root, "change_set_aside", text);

/** With no run live, the notice follows the workspace's latest run, and is said again at exit in case nobody was looking. */
export function warnPerson(services: Services, root: string, code: string, text: string) {
  const notice = { type: "notice", level: "warning", code, text } as const;
  const live = [...services.liveRuns.values()].find((run) => !run.parentRunId && run.config.workspaceRoot === root);
  if (live && !live.signal.aborted) return live.emit(notice);
  services.exitWarnings.add(text);
  if (services.isClosing) return;
  try {
    const { store } = services;
    const [latest] = store.runs.where(
      [["json_extract(pins, '$.workspaceRoot') = ? AND parent_run_id IS NULL", root]],
      1,
    );
    if (latest) store.transaction(() => recordEvent(services, latest, notice));
  } catch {
    // It is still said at exit.
  }
}
