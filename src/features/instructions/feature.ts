import { dirname } from "node:path";
import type { Section } from "../../agent/prompt/sections.ts";
import { isWithin } from "../../lib/paths.ts";
import type { Feature } from "../../runtime/feature.ts";
import type { Run } from "../../runtime/run/run.ts";
import { type InstructionFile, readInstructions } from "./files.ts";

const ID = "instructions:";

/** Each folder is read once a run. */
const readSoFar = new WeakMap<Run, Map<string, InstructionFile | undefined>>();

function foldersDownTo(folder: string, root: string): string[] {
  return folder === root || !isWithin(folder, root) ? [root] : [...foldersDownTo(dirname(folder), root), folder];
}

function sections(run: Run): Section[] {
  const { sandbox, workingDirectory, workspaceRoot } = run.config;
  const standing = [...(sandbox.enclosure ? [] : [sandbox.home]), ...foldersDownTo(workingDirectory, workspaceRoot)];
  const toldEarlier = Object.keys(run.transcript.told)
    .flatMap((id) => (id.startsWith(ID) ? [dirname(id.slice(ID.length))] : []))
    .filter((folder) => isWithin(folder, workspaceRoot));

  const files = readSoFar.getOrInsertComputed(run, () => new Map());
  const warn = (text: string) => run.notice("warning", "instructions_unread", text);
  for (const folder of [...standing, ...toldEarlier, ...run.folders]) {
    files.getOrInsertComputed(folder, () => readInstructions(folder, sandbox, warn));
  }

  const seen = new Set<string>();
  const found = [...files].flatMap(([folder, file]) => {
    if (!file || seen.has(file.real)) return [];
    seen.add(file.real);
    const scope = folder === sandbox.home ? "The person's own instructions" : `Instructions for work in ${folder}`;
    const text = `${scope}. Where they conflict, a deeper folder's win, and the person's request wins over all.\n\n${file.text}`;
    return [{ id: ID + file.path, order: 100 + seen.size / 1e6, text, isStanding: standing.includes(folder) }];
  });
  const chars = run.window.instructionChars;
  return [
    ...favourLast(
      found.filter(({ isStanding }) => isStanding),
      chars,
    ),
    ...favourLast(
      found.filter(({ isStanding }) => !isStanding),
      chars,
    ),
  ];
}

/** Shares a budget so that the last, which is the nearest or the latest touched, is the last to be cut. */
function favourLast(sections: Omit<Section, "budget">[], chars: number): Section[] {
  let left = chars;
  return sections.toReversed().map((section) => {
    const budget = Math.min(left, section.text.length);
    left -= budget;
    return { ...section, budget };
  });
}

export const instructions = { id: "instructions", sections } satisfies Feature;
