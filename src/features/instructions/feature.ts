/** Gives the model the instructions that apply: the person's own, and those of the folders that it works in. */

import { dirname } from "node:path";
import type { Section } from "../../agent/prompt/sections.ts";
import { pathsOf } from "../../agent/tool.ts";
import { folderOf, foldersDownTo, isWithin } from "../../lib/paths.ts";
import type { Feature, Run, RunHooks } from "../../runtime/feature.ts";
import { type InstructionFile, InstructionFiles } from "./files.ts";

const ID = "instructions:";
/** An import's place says nothing of the folders that the model has worked in, so its id differs. */
const IMPORT_ID = "imported:";

export const instructions = {
  id: "instructions",
  attach,
  foundFiles: async (project) => (await import("./found.ts")).foundInstructions(project),
  slashCommands: {
    init: { order: 340, args: "[guidance]", description: "Have the model write or improve AGENTS.md" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;

function attach(run: Run): RunHooks {
  const root = run.config.workspaceRoot;
  const files = new InstructionFiles(run.project, (text) => run.notice("warning", "instructions_unread", text));
  /** The folders in which a tool has touched something, the latest last. */
  const entered = new Set<string>();
  /** The rules whose `paths` match something that a tool has touched. */
  const matched = new Set<string>();
  const inFolders = (folders: string[]) => folders.map((folder) => files.inFolder(folder));
  return {
    sections(sent) {
      const earlier = sent.flatMap((id) => (id.startsWith(ID) ? id.slice(ID.length) : []));
      const enteredEarlier = earlier
        .map((path) => dirname(path).replace(/\/\.(claude|codex)(\/rules(\/.*)?)?$/, ""))
        .filter((folder) => isWithin(folder, root));
      const applies = ({ rule }: InstructionFile) => !rule || matched.has(rule.path) || earlier.includes(rule.path);
      const groups = [files.atStart(run.config.workingDirectory), inFolders([...enteredEarlier, ...entered])];
      const seen = new Set<string>();
      // Those that are always sent have a budget of their own.
      return groups.flatMap((folders) => {
        const sections = folders.map((inFolder) => sectionsOf(inFolder.filter(applies), seen));
        return shareBudget(sections.toReversed().flat(), run.window.instructionChars);
      });
    },
    afterCall({ effect }) {
      const known = entered.size + matched.size;
      for (const path of pathsOf(effect).filter((path) => isWithin(path, root))) {
        const folders = foldersDownTo(folderOf(path), root);
        for (const folder of folders) entered.add(folder);
        for (const { rule } of [...files.atStart(root), ...inFolders(folders)].flat())
          if (rule?.matches(path)) matched.add(rule.path);
      }
      if (entered.size + matched.size > known) run.refreshSections();
    },
  };
}

/** The sections of one folder. A text that is in `seen` is not sent again. */
function sectionsOf(files: InstructionFile[], seen: Set<string>): Omit<Section, "budget">[] {
  const sections: Omit<Section, "budget">[] = [];
  for (const { path, text, scope, rule, importedBy } of files) {
    if (seen.has(text)) continue;
    seen.add(text);
    const whose = scope ? `Instructions for work in ${scope}` : "The person's own instructions";
    const heading = importedBy
      ? `Imported by ${importedBy}.`
      : rule
        ? `${whose}, for files that match ${rule.patterns.join(", ")}.`
        : `${whose}.${sections.length > 0 ? "" : ` ${PRECEDENCE}`}`;
    const id = (importedBy ? IMPORT_ID : ID) + path;
    sections.push({ id, order: 100 + seen.size / 1e6, text: `${heading}\n\n${text}` });
  }
  return sections;
}

const PRECEDENCE = "Where they conflict, a deeper folder's win, and the person's request wins over all.";

/** The first, which is of the nearest or the latest touched folder, is the last to be cut. */
function shareBudget(sections: Omit<Section, "budget">[], chars: number): Section[] {
  let left = chars;
  return sections.map((section) => {
    const budget = Math.min(left, section.text.length);
    left -= budget;
    return { ...section, budget };
  });
}
