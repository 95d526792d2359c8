import { shellWords } from "../../lib/text.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { experimentRecords } from "../eval/trials/records.ts";
import type { ExperimentRecord } from "../eval/trials/schemas.ts";
import { diffVariants } from "../variants/index.ts";
import { LedgerEntry, type Refinement, type RefineTerms } from "./schemas.ts";
import { type Done, filesOf, pinOf, type Version } from "./steps.ts";

const word = (text: string) => (/^[\w@%+=:,./-]+$/.test(text) ? text : shellWords([text]));

/** Leaves out the task that was refined on, where a gain would prove nothing. */
export function evalCommand({ task, scope, base, executor }: RefineTerms, version: Version): string | null {
  if (version === null || version === base) return null;
  const suite = task.suite === null ? ["coding"] : [task.suite, "--except", task.name];
  const variants = [base, version].flatMap((each) => ["--variant", variantRefOf(pinOf(scope, each))]);
  const effort = executor.effort ? ["--effort", executor.effort] : [];
  return ["xagent", "eval", ...suite, ...variants, "--model", executor.model, ...effort].map(word).join(" ");
}

export function resultOf(services: Services, record: ExperimentRecord): Refinement {
  const records = experimentRecords(services);
  const terms = records.terms<RefineTerms>(record.id);
  const steps = records.results<Done>(record.id);
  const files = (version: Version) => filesOf(services.home.dir, terms.scope, version);

  const candidates = Array.from({ length: terms.k }, (_, place) => `composed ${place + 1}`).flatMap((name) => {
    const proposal = steps.get(`propose ${name}`);
    return proposal ? { name, version: proposal.version, rationale: proposal.text } : [];
  });
  const selection = steps.get("select");
  const chosen = candidates.find(({ name }) => `run ${name}` === selection?.choice);
  const selected = chosen && {
    name: chosen.name,
    version: chosen.version,
    reason: selection?.text ?? "",
    files: diffVariants(files(terms.base), files(chosen.version)),
  };
  return {
    ...terms,
    record,
    ledger: [...steps.values()].map((step) => LedgerEntry.parse(step)),
    candidates,
    selected: selected ?? null,
    lessons: steps.get("reflect")?.text ?? null,
    evalCommand: evalCommand(terms, chosen?.version ?? null),
  };
}
