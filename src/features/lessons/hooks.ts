/** What lessons add to a run: a line for the model, and any warning for the person. It is loaded at every launch. */

import type { Section } from "../../agent/prompt/sections.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";

/** Their folder in the Wiki. */
export const LESSONS = "library/lessons/";

export function lessonsSections({ config }: Run): Section[] {
  if (!config.tools.includes("wiki")) return [];
  const text = `The Wiki's ${LESSONS} has lessons from earlier runs. List it before work of any size.`;
  return [{ id: "lessons", order: 61, budget: 300, text }];
}

const WARNING_KEY = "lessonsWarning";

/** Nobody watches a reflection, so its warning waits for the person's next run. */
export const leaveWarning = ({ store }: Services, text: string) => store.settings.set(WARNING_KEY, text);

export function giveWarning(run: Run) {
  const { settings } = run.services.store;
  const text = run.parentRunId ? undefined : settings.get(WARNING_KEY);
  if (!text) return;
  run.notice("warning", "lessons_full", text);
  settings.remove(WARNING_KEY);
}
