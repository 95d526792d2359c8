/** How each attempt ended: for scripts, as a line of progress, and as a table. */

import { counted, firstLine, listSome } from "../../lib/text.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { RunRecord, TerminalCode } from "../../protocol/records.ts";
import { table } from "../../ui/output.ts";
import type { FolderChanges } from "../undo/index.ts";
import type { RawPath } from "./non-utf8.ts";

/** It is filled in as it goes. */
export interface Attempt {
  number: number;
  model: string;
  /** Of its last slice. */
  record?: RunRecord;
  /** The run id of each. */
  slices?: string[];
  changes?: FolderChanges & { nonUtf8: RawPath[] };
  /** Why it could not start, or could not land. */
  problem?: string | undefined;
  /** The stop code for that problem, if it could not start. */
  failureCode?: TerminalCode;
}

type Summary = EventBody<"attempts.completed">["attempts"][number];

export const summaryOf = (attempt: Attempt, winner: Attempt | undefined): Summary => ({
  runId: attempt.record?.runId ?? null,
  model: attempt.model,
  terminalCode: attempt.record?.terminalCode ?? null,
  check: attempt.record?.check ?? null,
  files: attempt.changes?.files ?? 0,
  lines: attempt.changes?.lines ?? 0,
  landed: attempt === winner,
});

function outcomeOf({ record, problem }: Attempt): string {
  if (!record) return problem ? "could not start" : "not started";
  if (record.terminalCode === "finished") return "passed";
  const { check, terminalCode } = record;
  return check ? `${terminalCode}, check ${check.passed ? "passed" : "failed"}` : `${terminalCode}`;
}

const sizeOf = ({ changes }: Attempt) =>
  changes?.files ? `${counted(changes.files, "file")}, ${counted(changes.lines, "line")}` : "none";

/** Each slice has a diff of its own. */
export const diffCommands = ({ slices = [] }: Attempt) => slices.map((runId) => `xagent runs diff ${runId}`).join("; ");

export function describeEnd(attempt: Attempt): string {
  const why = attempt.problem ?? attempt.record?.terminalReason;
  return `ended: ${outcomeOf(attempt)}. ${why ? firstLine(why, 200) : `Change: ${sizeOf(attempt)}.`}`;
}

export function tableOf(attempts: Attempt[], winner: Attempt | undefined): string {
  const rows = attempts.map((attempt) => [
    `${attempt.number}`,
    attempt.model,
    attempt === winner ? "landed" : outcomeOf(attempt),
    sizeOf(attempt),
    listSome(attempt.record?.check?.touched ?? [], 2) || "none",
  ]);
  const remarks = attempts.flatMap((attempt) => {
    const { number, problem, record, changes } = attempt;
    const why = problem ?? (winner ? undefined : record?.terminalReason);
    return [
      why && `Attempt ${number}: ${firstLine(why, 200)}`,
      changes?.files && attempt !== winner && `Attempt ${number}'s change: ${diffCommands(attempt)}`,
    ].filter(Boolean);
  });
  const heading = ["#", "MODEL", "ENDED", "CHANGE", "TESTS OR PACKAGES CHANGED"];
  return [table([heading, ...rows]).trimEnd(), ...remarks].join("\n");
}
