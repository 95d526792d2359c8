import type { LedgerEntry, Refinement } from "../../../features/refine/schemas.ts";
import { counted } from "../../../lib/text.ts";
import type { FileChange } from "../../../protocol/changes.ts";
import { patchText, table, writeJson, writeOut } from "../../../ui/output.ts";
import { plain, visible } from "../../../ui/plain.ts";
import { dollars } from "../../../ui/words.ts";

const NOUNS = { execution: "execution", improver: "improver run", selection: "selection", reflection: "reflection" };

/** A person agrees to this text, so nothing in it is dropped. */
export const diffText = (files: FileChange[]) => visible(patchText(files));

function ledgerText(ledger: LedgerEntry[]): string {
  const rows = ledger.map(({ name, version, runId, terminalCode, usage, retried, problem }) => [
    name,
    version?.slice(0, 8) ?? "-",
    runId,
    dollars(usage.costUsd),
    problem ? `invalid twice: ${problem}` : `${terminalCode}${retried ? ", after a retry" : ""}`,
  ]);
  const counts = Object.entries(NOUNS).map(([kind, noun]) =>
    counted(ledger.filter((entry) => entry.kind === kind).length, noun),
  );
  return `${table([["STEP", "VERSION", "RUN", "COST", "ENDED"], ...rows])}${counts.join(", ")}.`;
}

function outcomeText({ record, scope, selected, candidates, evalCommand }: Refinement): string[] {
  if (record.status !== "completed") return [`${record.id} is ${record.status}, and has no result yet.`];
  const adopt = `xagent refine adopt ${record.id}`;
  if (!selected)
    return [`The selector made no valid choice. Choose yourself:\n  ${adopt} --candidate <1 to ${candidates.length}>`];
  if (!evalCommand) return [`The selector chose ${selected.name}, which changes nothing. ${selected.reason}`];
  return [
    `Selected ${selected.name}, ${scope}@${selected.version}. ${selected.reason}`,
    diffText(selected.files).trimEnd(),
    `No check was run, so this is a proposal and not a measured gain. Test it on other tasks:\n  ${evalCommand}`,
    `To make it the head:\n  ${adopt}`,
  ];
}

export function present(refinement: Refinement, { json }: { json?: boolean }) {
  if (json) return writeJson(refinement);
  const lessons = refinement.lessons ? [`Lessons:\n${refinement.lessons}`] : [];
  return writeOut(plain(`${[ledgerText(refinement.ledger), ...lessons, ...outcomeText(refinement)].join("\n\n")}\n`));
}
