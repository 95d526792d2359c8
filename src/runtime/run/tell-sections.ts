import { compileSections } from "../../agent/prompt/sections.ts";
import { environmentSection } from "../../features/environment/feature.ts";
import type { Run } from "./run.ts";

/** Sections quote files, and a file may hold one of xagent's own keys. */
export const sectionsOf = (run: Run) =>
  run.features
    .flatMap((feature) => feature.sections?.(run) ?? [])
    .map((section) => ({ ...section, text: run.services.redactor.maskOwn(section.text) }));

/** Tells the model of each dynamic section that is new, changed or withdrawn. */
export function tellSections(run: Run) {
  if (!run.sectionsAreStale || run.terms.system) return;
  run.sectionsAreStale = false;
  const sections = sectionsOf(run).filter(({ inCheckpoint }) => !(inCheckpoint && run.transcript.hasCheckpoint));
  const { text, told, cuts } = compileSections([environmentSection(run, new Date()), ...sections], run.transcript.told);
  if (!text) return;
  run.record(() => {
    run.transcript.append({ kind: "sections", text, told });
    for (const { id, lostChars } of cuts) {
      run.notice(
        "warning",
        "section_cut",
        `Too long for this model's window: ${lostChars} characters were cut from ${id}.`,
      );
    }
  });
}
