import { join } from "node:path";
import { READING_TOOLS } from "../agents/index.ts";
import { runAtBench, sumUsage } from "../eval/trials/bench-run.ts";
import { wishesOf } from "../eval/trials/probe.ts";
import { commitVariant, validateVariant, writeVariantFiles } from "../variants/index.ts";
import { writeEvidence } from "./evidence.ts";
import instructions from "./improver.md" with { type: "text" };
import { writeLibrary } from "./library.ts";
import { problemsOf } from "./proposal.ts";
import type { Evidence } from "./refine.ts";
import { type Done, entryOf, filesOf, type Setting, type Version } from "./steps.ts";

const TOOLS = [...READING_TOOLS, "write", "edit", "apply_patch"];

const ROLES = {
  general:
    "Propose a general edit: one change to how the agent works, such as how it explores, plans, verifies or recovers, that would help on any kind of task.",
  domain:
    "Propose a domain edit: what a practitioner in this request's field knows and these runs did not, such as its conventions, pitfalls and standards of finished work.",
  composed:
    "Compose a variant. Compare each general and domain run with the current ones, and work out what its edit changed in the agent's behaviour. Keep the edits that made the work more careful, complete or direct, drop those that did nothing or did harm, and reconcile the rest into one coherent variant.",
};

interface Commission {
  role: keyof typeof ROLES;
  number: number;
  /** How many improvers have this role at the same time. */
  among: number;
  current: Version;
  evidence: Evidence;
}

/** Has an improver edit a copy of the current variant, and stores the result as a version that is not the head. */
export function improve(setting: Setting, { role, number, among, current, evidence }: Commission) {
  const { experiment, terms, hide, improver } = setting;
  const { services } = experiment;
  const name = `propose ${role} ${number}`;

  return experiment.step<Done>(name, async (bench) => {
    const folder = join(bench.workspace, "variant");
    const before = filesOf(services.home.dir, terms.scope, current);
    writeVariantFiles(folder, before);
    const brief = [
      instructions.trim(),
      `${writeEvidence(bench.workspace, setting, evidence, current)} ${writeLibrary(bench.workspace, services, terms.scope)}`,
      ROLES[role],
      among > 1 &&
        `You are number ${number} of ${among} with this job. So that proposals differ, list ${among} ideas for yourself, the most promising first, and take number ${number}.`,
    ];
    async function ask(prompt: string, sessionId?: string) {
      const special = { kind: "improver" as const, tools: TOOLS, features: [], hide };
      const request = { ...wishesOf(improver), prompt, sessionId, variant: "none", special };
      return entryOf(name, "improver", current, await runAtBench(experiment, bench, request));
    }

    let entry = await ask(brief.filter(Boolean).join("\n\n"));
    let problems = problemsOf(folder, before);
    if (problems.length > 0) {
      const first = entry;
      const list = problems.map((problem) => `- ${problem}`).join("\n");
      const second = await ask(
        `variant/ is not a valid variant. Mend it, and write a file empty to remove it. There is no further try.\n${list}`,
        first.sessionId,
      );
      entry = {
        ...second,
        retried: true,
        text: `${first.text}\n\n${second.text}`,
        usage: sumUsage([first.usage, second.usage]),
        seconds: first.seconds + second.seconds,
      };
      problems = problemsOf(folder, before);
    }
    if (problems.length > 0) {
      const text = "The proposal was invalid, so this is the current variant, unchanged.";
      return { result: { ...entry, text, problem: problems.join(" ") }, note: "invalid; the current variant stands" };
    }
    const message = `${experiment.id}: ${role} ${number}`;
    const isEmpty = current === null && validateVariant(folder).files.size === 0;
    const version = isEmpty ? null : commitVariant(services, terms.scope, folder, { message, moveHead: false }).version;
    return { result: { ...entry, version }, note: version === current ? "no change" : `${terms.scope}@${version}` };
  });
}
