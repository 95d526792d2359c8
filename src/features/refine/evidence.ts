/**
 * What an improver is given to read: the runs so far, and the library of adopted variants. The evidence says what was
 * asked and what was done, never how it was judged.
 */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { VariantId } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { type TrialDir, trajectoryOf } from "../eval/index.ts";
import { diffVariants, intactFiles, type VariantFiles, versionFiles, writeVariantFiles } from "../variants/index.ts";
import type { LedgerEntry } from "./schemas.ts";

/** Null is no variant at all. */
export type MaybeVersion = string | null;

export const variantIdOf = (scope: string, version: MaybeVersion) => (version === null ? null : { scope, version });

export const filesOf = (home: string, scope: string, version: MaybeVersion): VariantFiles =>
  version === null ? new Map() : versionFiles(home, { scope, version });

/** What a step leaves in the store. */
export interface StepResult extends LedgerEntry {
  /** The run's final reply, or the selector's reason. */
  text: string;
  /** For an execution: what it did to the workspace, as a diff. */
  changes?: string;
  /** For the selection: the name of the execution chosen. */
  choice?: string | undefined;
}

/** A version, with the improver's reason for it and how the agent then behaved. */
export interface TriedVersion {
  proposal: StepResult;
  execution: StepResult;
}

export interface Evidence {
  request: string;
  /** Executions of the variant that was current at the time. */
  runs: StepResult[];
  tried: TriedVersion[];
}

/** Writes evidence/, and gives a sentence that says what is there. */
export function writeEvidence(
  { services, workspace }: TrialDir,
  scope: string,
  current: MaybeVersion,
  evidence: Evidence,
) {
  const { store, home } = services;
  const currentFiles = filesOf(home.dir, scope, current);

  function write(path: string, text: string) {
    const file = join(workspace, "evidence", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${text}\n`);
  }

  function writeRun({ name, version, sessionId, terminalCode, text, changes }: StepResult, rationale?: string) {
    const folder = name.replace("run ", "").replace(" ", "-");
    const sections = trajectoryOf(store, sessionId).map(({ heading, text }) => `## ${heading}\n\n${text}`);
    const edit = diffVariants(currentFiles, filesOf(home.dir, scope, version));
    write(`${folder}/trajectory.md`, [...sections, `## The run stopped as: ${terminalCode}`].join("\n\n"));
    write(`${folder}/answer.md`, text);
    write(`${folder}/changes.diff`, changes ?? "");
    if (edit.length > 0) write(`${folder}/variant.diff`, edit.map(({ path, patch }) => patch ?? `${path}\n`).join(""));
    if (rationale) write(`${folder}/rationale.md`, rationale);
    return folder;
  }

  // Without a .git of its own, the workspace would be any repository that the home lies in.
  mkdirSync(join(workspace, ".git"));
  write("request.md", evidence.request);
  const folders = [
    ...evidence.runs.map((run) => writeRun(run)),
    ...evidence.tried.map(({ proposal, execution }) => writeRun(execution, proposal.text)),
  ];
  return `The runs in evidence/: ${folders.join(", ")}.`;
}

const MAX_LIBRARY_ENTRIES = 20;

/** The library holds the variants that a person adopted, with their lessons. */
export const addToLibrary = ({ store }: Services, { scope, version }: VariantId, lessons: string) =>
  void store.sql.run("INSERT OR REPLACE INTO library VALUES (?, ?, ?)", scope, version, lessons);

/** Writes library/: the scope's own variants first, then the latest of any other. Gives a sentence that says what is there. */
export function writeLibrary({ services, workspace }: TrialDir, scope: string): string {
  const { store, home } = services;
  const entries = store.sql.all<VariantId & { lessons: string }>(
    "SELECT * FROM library ORDER BY scope = ? DESC, rowid DESC LIMIT ?",
    scope,
    MAX_LIBRARY_ENTRIES,
  );
  const names = entries.map((entry) => {
    const name = `${entry.scope}@${entry.version}`;
    const folder = join(workspace, "library", name);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "lessons.md"), `${entry.lessons}\n`);
    writeVariantFiles(join(folder, "variant"), intactFiles(home.dir, entry) ?? new Map());
    return name;
  });
  return names.length > 0 ? `In library/: ${names.join(", ")}.` : "The library is empty so far.";
}
