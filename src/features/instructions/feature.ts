/** Gives the model each AGENTS.md that applies: the person's own, and those of the folders that it works in. */

import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Section } from "../../agent/prompt/sections.ts";
import { pathsOf } from "../../agent/tool.ts";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { folderOf, isWithin, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Feature, Run } from "../../runtime/feature.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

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
    init: { order: 340, args: "[guidance]", description: "Have the model write or improve AGENTS.md" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;

type FilesByFolder = Map<string, InstructionFile | undefined>;

function foldersDownTo(folder: string, root: string): string[] {
  return folder === root || !isWithin(folder, root) ? [root] : [...foldersDownTo(dirname(folder), root), folder];
}

function sections(run: Run, files: FilesByFolder, sent: string[], entered: Set<string>): Section[] {
  const { sandbox, workingDirectory, workspaceRoot } = run.config;
  const alwaysSent = [...(sandbox.enclosure ? [] : [sandbox.home]), ...foldersDownTo(workingDirectory, workspaceRoot)];
  const sentEarlier = sent
    .flatMap((id) => (id.startsWith(ID) ? [dirname(id.slice(ID.length))] : []))
    .filter((folder) => isWithin(folder, workspaceRoot));

  const warn = (text: string) => run.notice("warning", "instructions_unread", text);
  for (const folder of [...alwaysSent, ...sentEarlier, ...entered]) {
    files.getOrInsertComputed(folder, () => readInstructions(folder, sandbox, warn));
  }

  const seen = new Set<string>();
  const found = [...files].flatMap(([folder, file]) => {
    if (!file || seen.has(file.real)) return [];
    seen.add(file.real);
    const scope = folder === sandbox.home ? "The person's own instructions" : `Instructions for work in ${folder}`;
    const text = `${scope}. Where they conflict, a deeper folder's win, and the person's request wins over all.\n\n${file.text}`;
    return [{ id: ID + file.path, order: 100 + seen.size / 1e6, text, isAlwaysSent: alwaysSent.includes(folder) }];
  });
  // Those that are always sent have a budget of their own.
  const groups = [true, false].map((always) => found.filter(({ isAlwaysSent }) => isAlwaysSent === always));
  return groups.flatMap((group) => favourLast(group, run.window.instructionChars));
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

/** Far more than any window's share, so the rest would be cut anyway. */
const MAX_BYTES = 1_000_000;

interface InstructionFile {
  path: string;
  /** Two names may lead to one file, which is then sent once. */
  real: string;
  text: string;
}

/** A folder's AGENTS.md, or its CLAUDE.md when it has none. */
function readInstructions(folder: string, boundary: Boundary, warn: (text: string) => void) {
  for (const name of ["AGENTS.md", "CLAUDE.md"]) {
    const path = join(folder, name);
    try {
      const real = realPath(path);
      if (isHidden(boundary, real)) {
        if (!isHidden(boundary, folder)) warn(`${path} was not read: it leads to a hidden path.`);
        continue;
      }
      const bytes = readStart(real);
      const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").trim();
      if (text.includes("\0")) throw new Error("it is not UTF-8 text. Save it as UTF-8");
      // Instructions with a damaged character are better than none. A file that was cut may end within a character.
      if (bytes.length < MAX_BYTES && !isUtf8(bytes)) {
        warn(`${path} has characters that could not be read. Save it as UTF-8.`);
      }
      if (text) return { path, real, text } satisfies InstructionFile;
    } catch (error) {
      const code = codeOf(error);
      if (code !== "ENOENT" && code !== "ENOTDIR") warn(`${path} was not read: ${messageOf(error)}.`);
    }
  }
  return undefined;
}

function readStart(path: string): Buffer {
  // Without O_NONBLOCK, a named pipe by this name would hang the run.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stat = fstatSync(fd);
    if (!stat.isFile()) throw new Error("it is not a regular file");
    const bytes = Buffer.alloc(Math.min(stat.size, MAX_BYTES));
    return bytes.subarray(0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
