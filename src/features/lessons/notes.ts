/** Lessons as notes of the Wiki. People may edit or remove them, and nothing here removes one. */

import { join } from "node:path";
import * as z from "zod";
import { cutEnd } from "../../lib/text.ts";
import type { Services } from "../../runtime/services.ts";
import { changeNote, listNotes, locateNote, readNote, slugOf, wikiFolder } from "../wiki/index.ts";
import { LESSONS, leaveWarning } from "./hooks.ts";

const MAX_LESSONS = 100;
const MAX_SOURCES = 20;
const CHARS = { cue: 160, lesson: 600, evidence: 600 };
const SOURCES = "## Source runs";

const words = (chars: number) => z.string().regex(/\S/).max(chars);

export const Lesson = z.object({
  cue: words(CHARS.cue),
  lesson: words(CHARS.lesson),
  evidence: words(CHARS.evidence),
  confidence: z.enum(["low", "medium", "high"]),
});

export type Lesson = z.infer<typeof Lesson>;

export const listLessons = (services: Services) =>
  listNotes(services).flatMap(({ path, title }) =>
    path.startsWith(LESSONS) ? { path, name: path.slice(LESSONS.length, -".md".length), cue: title } : [],
  );

/** Gives the new note's path, or nothing if there is no room. Counted under the store's lock: reflections can overlap. */
export const addLesson = (services: Services, lesson: Lesson, runId: string) =>
  services.store.transaction(() => {
    const taken = new Set(listLessons(services).map(({ name }) => name.toLowerCase()));
    if (taken.size >= MAX_LESSONS) {
      const folder = join(wikiFolder(services.home), LESSONS);
      const warning = `A lesson from ${runId} was not kept: ${MAX_LESSONS} is the limit. Remove some from ${folder}, or run \`xagent plugins disable lessons\`.`;
      leaveWarning(services, warning);
      return undefined;
    }
    const line = (field: keyof typeof CHARS) =>
      cutEnd(lesson[field].replace(/[\s\p{Cc}]+/gu, " ").trim(), CHARS[field]);
    const slug = slugOf(lesson.cue, 60) || "lesson";
    let name = slug;
    for (let count = 2; taken.has(name); count++) name = `${slug}-${count}`;

    const paragraphs = [`# ${line("cue")}`, line("lesson"), "## Evidence", line("evidence")];
    const text = [...paragraphs, `Confidence: ${lesson.confidence}`, SOURCES, `- ${runId}\n`].join("\n\n");
    const location = locateNote(services.home, `${LESSONS}${name}.md`);
    changeNote(services, location, { text });
    return location.path;
  });

/** The latest comes first, and the oldest are dropped. The rest of the note stays as a person may have left it. */
export function addSource(services: Services, path: string, runId: string) {
  const location = locateNote(services.home, path);
  const { text, version } = readNote(services, location);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = text.trimEnd().split(/\r?\n/);
  const isSource = (line: string) => /^\s*[-*+] run_\w+\s*$/.test(line);
  const first = lines.findIndex(isSource);
  if (first < 0) lines.push("", SOURCES, "", `- ${runId}`);
  else lines.splice(first, 0, `- ${runId}`);
  let sources = 0;
  const remaining = lines.filter((line) => !isSource(line) || ++sources <= MAX_SOURCES);
  changeNote(services, location, { text: remaining.join(newline) + newline, base: version });
}
