/** Whatever varies travels as sections, appended when they change, so that requests only ever grow at the end. */
import { head } from "../../lib/text.ts";
import { fromHarness } from "./notes.ts";

export interface Section {
  id: string;
  /** Lower comes first. */
  order: number;
  /** In characters. Text past it is cut, and both the model and the person are told. */
  budget: number;
  text: string;
  /** After a compaction it is part of the context checkpoint, instead of being sent again. */
  inCheckpoint?: boolean;
  /** When this changes it is sent again, even if its text is the same. */
  occasion?: string;
  /** Follows the text whenever that is sent. It is for what the model itself keeps changing, so it is never compared. */
  snapshot?(): string;
}

interface SectionUpdate {
  /** Empty when the model already has all of it. */
  text: string;
  told: Record<string, string>;
  cuts: { id: string; lostChars: number }[];
}

/** What to tell a model that has been told `before`, so that exactly `sections` are in force. */
export function compileSections(sections: Section[], before: Record<string, string>): SectionUpdate {
  const told: SectionUpdate["told"] = {};
  const cuts: SectionUpdate["cuts"] = [];
  const blocks: string[] = [];
  for (const { id, budget, text, occasion = "", snapshot } of sections.toSorted((a, b) => a.order - b.order)) {
    const kept = head(text, budget);
    const lostChars = text.length - kept.length;
    const body = lostChars > 0 ? `${kept}\n[Cut to fit: ${lostChars} more characters were left out.]` : kept;
    told[id] = Bun.hash(occasion + body).toString(36);
    if (told[id] === before[id]) continue;
    if (lostChars > 0) cuts.push({ id, lostChars });
    blocks.push(fromHarness(snapshot ? `${body}\n${snapshot()}` : body, id));
  }
  for (const id of Object.keys(before)) if (!(id in told)) blocks.push(fromHarness("Withdrawn.", id));
  return { text: blocks.join("\n"), told, cuts };
}

/** The blocks of a compiled update. No body can hold the tag, so each one found is real. An id stays escaped. */
export const splitSections = (update: string) =>
  [...update.matchAll(/<harness section="([^"]*)">.*?<\/harness>/gs)].map(([text, id = ""]) => ({ id, text }));
