/** Nobody watches a reflection, so what the person must know of one waits for their next run. */
import type { Run } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";

const KEY = "lessonsWarning";

export const leaveWarning = ({ store }: Services, text: string) => store.settings.set(KEY, text);

export function giveWarning(run: Run) {
  const { settings } = run.services.store;
  const text = run.parentRunId ? undefined : settings.get(KEY);
  if (!text) return;
  run.notice("warning", "lessons_full", text);
  settings.remove(KEY);
}
