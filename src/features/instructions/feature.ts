import { dirname } from "node:path";
import type { Section } from "../../agent/prompt/sections.ts";
import { pathsOf } from "../../agent/tool.ts";
import { folderOf, isWithin } from "../../lib/paths.ts";
import type { Feature, Run } from "../../runtime/feature.ts";
import { type InstructionFile, readInstructions } from "./files.ts";

const ID = "instructions:";

export const instructions = {
  id: "instructions",
  attach(run) {
    /** Each folder is read once a run. */
    const files: FilesByFolder = new Map();
    /** The folders in which a tool has touched something, the latest last. */
    const entered = new Set<string>();
    return {
      sections: (sent) => sections(run, files, sent, entered),
      // A folder that a tool enters for the first time may have instructions of its own.
      afterCall({ effect }) {
        const root = run.config.workspaceRoot;
        const known = entered.size;
        for (const folder of pathsOf(effect).map(folderOf)) {
          if (isWithin(folder, root)) for (const step of foldersDownTo(folder, root)) entered.add(step);
        }
        if (entered.size > known) run.refreshSections();
      },
    };
  },
  slashCommands: {
    init: { order: 340, args: "[wishes]", description: "Have the model write or improve AGENTS.md" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;

type FilesByFolder = Map<string, InstructionFile | undefined>;

function foldersDownTo(folder: string, root: string): string[] {
  return folder === root || !isWithin(folder, root) ? [root] : [...foldersDownTo(dirname(folder), root), folder];
}

function sections(run: Run, files: FilesByFolder, sent: string[], entered: Set<string>): Section[] {
  const { sandbox, workingDirectory, workspaceRoot } = run.config;
  const standing = [...(sandbox.enclosure ? [] : [sandbox.home]), ...foldersDownTo(workingDirectory, workspaceRoot)];
  const toldEarlier = sent
    .flatMap((id) => (id.startsWith(ID) ? [dirname(id.slice(ID.length))] : []))
    .filter((folder) => isWithin(folder, workspaceRoot));

  const warn = (text: string) => run.notice("warning", "instructions_unread", text);
  for (const folder of [...standing, ...toldEarlier, ...entered]) {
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
