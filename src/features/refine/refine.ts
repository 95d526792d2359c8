/** Propose, probe, compose. Nothing here knows whether any run got the task right. */
import { allEnded } from "../eval/trials/lab.ts";
import { execute } from "./execute.ts";
import { improve } from "./improve.ts";
import { reflect } from "./reflect.ts";
import { select } from "./select.ts";
import type { Done, Setting, Tried, Version } from "./steps.ts";

export async function refine(setting: Setting) {
  const { k, mode, base } = setting.terms;
  const numbers = Array.from({ length: k }, (_, place) => place + 1);
  const rounds = mode === "parallel" ? [numbers] : numbers.map((number) => [number]);

  const evidence: Evidence = { runs: [], tried: [] };
  const candidates: Tried[] = [];
  for (const round of rounds) {
    const current = candidates.at(-1)?.proposal.version ?? base;
    candidates.push(...(await takeRound(setting, round, current, evidence)));
  }
  const outputs = candidates.map(({ execution }) => execution);
  await allEnded([select(setting, outputs), reflect(setting, evidence)]);
}

export interface Evidence {
  /** Executions of the variant that was current at the time. */
  runs: Done[];
  tried: Tried[];
}

/** Four executions and three improver runs for each number. It adds them to `evidence`, and gives the compositions. */
async function takeRound(setting: Setting, numbers: number[], current: Version, evidence: Evidence) {
  async function propose(role: "general" | "domain" | "composed", number: number): Promise<Tried> {
    const proposal = await improve(setting, { role, number, among: numbers.length, current, evidence });
    return { proposal, execution: await execute(setting, `${role} ${number}`, proposal.version) };
  }

  evidence.runs.push(...(await allEnded(numbers.map((number) => execute(setting, `current ${number}`, current)))));
  evidence.tried.push(...(await allEnded(numbers.flatMap((n) => [propose("general", n), propose("domain", n)]))));
  const composed = await allEnded(numbers.map((number) => propose("composed", number)));
  evidence.tried.push(...composed);
  return composed;
}
