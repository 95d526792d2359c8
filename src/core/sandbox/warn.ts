import { recordEvent } from "../run/journal.ts";
import type { Services } from "../services.ts";

const NOTICE = { type: "notice", level: "warning", code: "change_set_aside" } as const;

/**
 * Tells the person at once what has become of a guarded file, since they may run git at any moment. With no run live,
 * the notice follows the workspace's latest run, and is said again at exit in case nobody was looking.
 */
export function warnOfGuardedFile(services: Services, root: string, text: string) {
  const live = [...services.liveRuns.values()].find((run) => !run.parentRunId && run.pins.workspaceRoot === root);
  if (live && !live.signal.aborted) return live.emit({ ...NOTICE, text });
  services.lastWords.add(text);
  if (services.isClosing) return;
  try {
    const { store } = services;
    const [latest] = store.runs.where(
      [["json_extract(pins, '$.workspaceRoot') = ? AND parent_run_id IS NULL", root]],
      1,
    );
    if (latest) store.transaction(() => recordEvent(services, latest, { ...NOTICE, text }));
  } catch {
    // It is still said at exit.
  }
}
